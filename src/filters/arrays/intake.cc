#include "filters/arrays/intake.h"

namespace headrace::arrays {
namespace {

class PartOfWindow final : public Window {
 public:
  PartOfWindow(const Window& whole, int64_t first, int64_t size)
      : whole_(whole), first_(first), size_(size) {}

  int64_t size() const override { return size_; }
  int64_t position() const override { return whole_.position() + first_; }
  bool has(int64_t frame) const override { return whole_.has(first_ + frame); }
  Address operator[](int64_t frame) const override { return whole_[first_ + frame]; }
  const FrameInfo& info(int64_t frame) const override { return whole_.info(first_ + frame); }
  std::span<const std::byte> measurements(int64_t /*frame*/) const override { return {}; }

 private:
  const Window& whole_;
  int64_t first_;
  int64_t size_;
};

struct MadeFrames final : Output {
  Address add_picture(FrameInfo info) override {
    frames.info.push_back(std::move(info));
    return frames[std::ssize(frames.info) - 1];
  }
  Address add_samples(int64_t /*count*/) override { throw Error("arrays have no sound"); }

  Intake::Frames frames;
};

}  // namespace

void Intake::prepare(const StreamFormat& input, Compute& compute) {
  require_float64(compute.device());
  require_same_arrays(format_, maker_ ? maker_->prepare(input, compute).output : input);
  if (!maker_) return;
  // A GPU gains from fewer launches, and a CPU from writing the same memory again.
  const size_t bytes = compute.device().backend == Backend::cpu ? 0 : size_t{16} << 20;
  max_made_ = static_cast<int64_t>(std::clamp<size_t>(bytes / format_.frame_stride(), 1, 256));
  made_ = compute.allocate(max_made_ * format_.frame_stride());
}

void Intake::reset(Compute& compute) {
  if (maker_) maker_->reset(compute);
}

void Intake::read(const Window& input, int64_t first, int64_t end, Compute& compute,
                  const std::function<void(const Frames&)>& use) {
  compute.in_bands(format_.planes.front().rows, [&] {
    if (!maker_) {
      // A window with no history is one batch, so its frames are evenly spaced.
      Frames frames{input[first], input[std::min(first + 1, end - 1)].offset - input[first].offset};
      for (int64_t i = first; i < end; ++i) frames.info.push_back(input.info(i));
      return use(frames);
    }
    for (int64_t at = first; at < end; at += max_made_) {
      MadeFrames made;
      made.frames = {made_, format_.frame_stride()};
      maker_->process(PartOfWindow(input, at, std::min(max_made_, end - at)), made, compute);
      use(made.frames);
    }
  });
}

}  // namespace headrace::arrays
