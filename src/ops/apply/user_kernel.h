#pragma once

#include "engine/operator.h"
#include "ops/apply/program.h"

namespace headrace::apply {

// Runs a translated program on the first plane of each frame. Its past frames are copied to a ring
// on the device, because a kernel can choose among them at run time only within one buffer.
class UserKernel final : public Operator {
 public:
  UserKernel(Translation translation, StreamFormat input)
      : translation_(std::move(translation)), input_(std::move(input)) {}

  const Translation& translation() const { return translation_; }
  // Roughly what one frame costs one CPU core.
  double cpu_seconds_per_frame() const;

  // How many frames before a range it must be given, to make what it would in a whole run.
  int64_t lead_in() const {
    return translation_.state_bytes > 0 ? INT64_MAX : translation_.history;
  }
  // The number of the first frame that it will get.
  void start_at(int64_t frame) { first_frame_ = frame; }

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& /*compute*/) override { frames_ = first_frame_; }
  void process(const Window& input, Output& output, Compute& compute) override;

 private:
  Translation translation_;
  StreamFormat input_;
  Kernel* kernel_ = nullptr;
  Address ring_;
  Address constants_;
  Address state_;
  int64_t first_frame_ = 0;
  int64_t frames_ = 0;
};

}  // namespace headrace::apply
