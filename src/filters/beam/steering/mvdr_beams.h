#pragma once

#include "engine/operator.h"
#include "filters/beam/acoustics.h"
#include "filters/beam/cross_spectra.h"
#include "filters/beam/dead_microphones.h"
#include "filters/beam/fourier.h"
#include "filters/beam/steering/schedule.h"

namespace headrace::beam {

struct MvdrOptions {
  std::optional<int> block;  // none: long enough for the array
  double loading = 0.1;      // as a share of each bin's mean power
  double memory_seconds = 2;
};

// Beams that pass their targets unchanged and as little else as they can. The sound is weighted in
// blocks that overlap by half. Every few blocks the weights are renewed from the sound before them,
// so the first are those of delay and sum. Dead microphones are left out.
class MvdrBeams final : public Operator {
 public:
  // Throws Error if a delay does not fit in a block.
  MvdrBeams(const Microphones& microphones, const std::vector<Target>& targets, double rate,
            const MvdrOptions& options, FaultReport faults = {});

  int64_t latency_samples() const { return 2 * hop_ - 1; }
  // The weights never quite forget a sample.
  static int64_t start_before(int64_t first) { return first; }
  // Roughly what one input sample costs one CPU core.
  double cpu_seconds_per_frame() const;

  // Throws UsageError if their delays do not fit in a block.
  void check_reach(const std::vector<Target>& targets) const;
  // Between calls of process(): as many targets as before, for the blocks from sample `first` on.
  // Their overlap is the fade. What it has learnt of the sound stays.
  void fade_to(std::vector<Target> targets, int64_t first) {
    moves_.add(first, std::move(targets));
  }

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;
  void drain(Output& output, Compute& compute) override;

 private:
  double longest_delay(const std::vector<Target>& targets) const;  // in samples
  void aim_at(const std::vector<Target>& targets);
  void renew_weights();
  void leave_out_dead();
  void run_blocks(Address samples, int64_t length, int blocks, Address result,
                  int64_t result_length);

  Microphones array_;
  DeadMicrophones dead_;
  std::vector<Target> targets_;
  Schedule<std::vector<Target>> moves_;
  double rate_;
  int microphones_;
  int beams_;
  int hop_ = 0;
  double loading_;
  float keep_ = 0;
  std::vector<float> arrivals_;
  std::optional<Kernels> kernels_;
  std::optional<Fourier> analysis_;
  std::optional<Fourier> synthesis_;
  std::optional<CrossSpectra> cross_;
  int held_blocks_ = 0;  // since the weights were renewed
  Address stored_arrivals_;
  Address spectra_;
  Address weights_;
  Address beam_spectra_;
  Address tails_;
};

}  // namespace headrace::beam
