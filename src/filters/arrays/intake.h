#pragma once

#include "engine/operator.h"

namespace headrace::arrays {

// Where an operator that takes statistics gets its frames: from the chain, or from the operator of
// the filter before, which it then runs itself. On the CPU each band of rows goes through both for
// a whole batch, so tables and sums stay in the cache and the frames between never leave it.
class Intake {
 public:
  // Evenly spaced, and valid for the launches of the call that gets them.
  struct Frames {
    Address operator[](int64_t index) const { return first + index * stride; }

    Address first;
    size_t stride = 0;
    std::vector<FrameInfo> info;
  };

  explicit Intake(StreamFormat format) : format_(std::move(format)) {}

  // As Plan::fuse.
  void fuse(std::unique_ptr<Operator> maker) { maker_ = std::move(maker); }
  void prepare(const StreamFormat& input, Compute& compute);
  void reset(Compute& compute);
  // Frames [first, end) of the window, a few at a time. `use` must keep to Compute::in_bands().
  void read(const Window& input, int64_t first, int64_t end, Compute& compute,
            const std::function<void(const Frames&)>& use);

 private:
  StreamFormat format_;
  std::unique_ptr<Operator> maker_;
  Address made_;
  int64_t max_made_ = 0;
};

}  // namespace headrace::arrays
