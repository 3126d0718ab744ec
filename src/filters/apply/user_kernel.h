#pragma once

#include "engine/operator.h"
#include "filters/apply/program.h"

namespace headrace::apply {

// Runs a translated program on the first plane of each frame. Its past frames are copied to a ring
// on the device, because a kernel can choose among them at run time only within one buffer. Each
// channel has a ring and state of its own.
class UserKernel final : public Operator {
 public:
  UserKernel(Translation translation, StreamFormat input, bool makes_preroll = false)
      : translation_(std::move(translation)),
        input_(std::move(input)),
        makes_preroll_(makes_preroll) {}

  // Roughly what one frame costs one CPU core.
  double cpu_seconds_per_frame() const;

  // How many instants before a range it must be given, to make what it would in a whole run.
  int64_t preroll() const {
    return translation_.state_bytes > 0 ? INT64_MAX : translation_.history;
  }
  // As Plan has it. The ring is filled by copies, and a check of the tables waits for the device.
  bool has_independent_rows() const {
    return translation_.history == 0 && translation_.table_errors.empty();
  }
  // The number of the first instant that it will get.
  void start_at(int64_t instant) { first_frame_ = instant * input_.channels; }

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

 private:
  size_t ring_frames() const { return translation_.history > 0 ? translation_.history + 1 : 0; }

  Translation translation_;
  StreamFormat input_;
  bool makes_preroll_;
  Kernel* kernel_ = nullptr;
  Address ring_;
  Address constants_;
  Address state_;
  Address overrun_;
  int64_t first_frame_ = 0;
  int64_t frames_ = 0;
  std::vector<int64_t>
      spoilt_until_;  // the instant, in each channel, for as long as past() sees a lost frame
};

}  // namespace headrace::apply
