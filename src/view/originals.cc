#include "view/originals.h"

#include <algorithm>

namespace headrace::view {

Contract Originals::prepare(const StreamFormat& input, Compute& /*compute*/) {
  format_ = input;
  kept_.clear();
  spare_.clear();
  return {.output = input};
}

void Originals::reset(Compute& /*compute*/) { forget(kept_.size()); }

void Originals::process(const Window& input, Output& output, Compute& compute) {
  // A filter that sums frames may give no result for a long time.
  constexpr size_t kMaxBytes = size_t{256} << 20;
  const size_t bytes = format_.frame_bytes();
  const size_t max_frames = std::clamp<size_t>(kMaxBytes / bytes, 32, 1024);
  for (int64_t i = 0; i < input.size(); ++i) {
    if (kept_.size() == max_frames) forget(1);
    if (spare_.empty()) spare_.push_back(compute.allocate(format_.frame_stride()));
    kept_.push_back({input.position() + i, input.info(i).time, spare_.back()});
    spare_.pop_back();
    compute.copy(kept_.back().samples, input[i], bytes);
    compute.copy(output.add_picture(input.info(i)), input[i], bytes);
  }
}

size_t Originals::index_of(const FrameInfo& result) const {
  const auto after = result.made_from
                         ? std::ranges::upper_bound(kept_, *result.made_from, {}, &Frame::position)
                         : std::ranges::upper_bound(kept_, result.time, {}, &Frame::time);
  return std::max<ptrdiff_t>(after - kept_.begin() - 1, 0);
}

void Originals::forget_before(const FrameInfo& result) { forget(index_of(result)); }

void Originals::forget(size_t count) {
  for (; count > 0; --count, kept_.pop_front()) spare_.push_back(kept_.front().samples);
}

}  // namespace headrace::view
