#pragma once

#include <vector>

#include "engine/operator.h"
#include "filters/beam/acoustics.h"
#include "filters/beam/dead_microphones.h"
#include "filters/beam/kernels/kernels.h"
#include "filters/beam/steering/schedule.h"

namespace headrace::beam {

// An output sample at time t takes `gain` times this input at time t + `lead_seconds`.
struct Term {
  int input = 0;
  double lead_seconds = 0;
  double gain = 1;
};
using Mix = std::vector<std::vector<Term>>;  // the terms of each output

// A beam for each target, which gives its sound as it would be heard at the origin.
Mix steering_mix(const Microphones& microphones, const std::vector<Target>& targets);

// What the microphones hear. The inputs are each source's sound at the origin, and then each
// microphone's own noise.
Mix hearing_mix(const Microphones& microphones, const std::vector<Target>& sources);

// Sums delayed channels. A delay is a windowed sinc, within 0.001 up to 0.42 of the sample rate.
class DelaySum final : public Operator {
 public:
  // Throws Error for a delay of over a second. It leaves room for delays of up to `reach` seconds.
  DelaySum(const Mix& mix, double rate, double reach = 0);

  // For a steering_mix(), before prepare(): its beams leave out the microphones that this finds.
  void leave_out(DeadMicrophones dead) { dead_.emplace(std::move(dead)); }
  // Between calls of process(): fades to the delays and gains of one that differs in nothing else,
  // from sample `first` on, or as soon after as the fade before it has ended.
  void fade_to(const DelaySum& other, int64_t first);

  // How far ahead of an output sample it reads.
  int64_t latency_samples() const { return future_; }
  // For output from sample `first` of a recording on: how many before it the input must start.
  int64_t start_before(int64_t first);
  // Roughly what one input sample costs one CPU core.
  double cpu_seconds_per_frame() const { return 3e-9 * static_cast<double>(delays_.paths.size()); }

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;
  void drain(Output& output, Compute& compute) override;

 private:
  struct Delays {
    std::vector<DelayPath> paths;
    std::vector<double> gains;  // of each path
  };

  std::vector<DelayPath> working_paths(const Delays& delays) const;
  void store_paths() const;
  void sum_with_fades(const Window& input, int64_t first, int64_t end, Output& output);
  void sum(const Window& input, int64_t first, int64_t end, Output& output) const;

  Delays delays_;
  Delays fading_out_;
  Schedule<Delays> moves_;
  int fade_length_;
  int64_t fade_end_ = 0;
  std::optional<DeadMicrophones> dead_;
  std::vector<bool> is_left_out_;  // of each input, in the stored paths
  std::vector<int32_t> starts_{0};
  int past_ = 0;
  int future_ = 0;
  int first_future_ = 0;  // without the room for other delays
  int inputs_ = 0;
  int outputs_ = 0;
  int max_samples_ = 0;  // in one pass
  std::optional<Kernels> kernels_;
  Address stored_paths_;
  Address stored_fading_paths_;
  Address stored_starts_;
  // A row for each channel.
  Address channels_in_;
  Address channels_out_;
};

}  // namespace headrace::beam
