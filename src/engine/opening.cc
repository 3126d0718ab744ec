#include "engine/opening.h"

#include <algorithm>

namespace headrace {

ReadResult Replay::read(const ReadRequest& request) {
  if (!is_rewound_ && next_ == kept_.size()) return read_and_keep(request);
  if (kept_.empty()) return source_.read(request);
  Kept kept = is_rewound_ ? std::move(kept_.front()) : kept_[next_++];
  if (is_rewound_) kept_.pop_front();
  std::copy(kept.samples.begin(), kept.samples.end(), request.frame(0).begin());
  return {.count = 1,
          .info = {std::move(kept.info)},
          .discontinuity = kept.discontinuity,
          .surfaces = std::move(kept.surface)};
}

ReadResult Replay::read_and_keep(ReadRequest request) {
  if (kept_.size() == max_kept_) return {};
  request.capacity = std::min(request.capacity, max_kept_ - kept_.size());
  request.accepts_borrowed = false;
  ReadResult result = source_.read(request);
  if (result.complete) result.complete();
  result.complete = nullptr;
  for (size_t i = 0; i < result.count; ++i) {
    Kept& kept = kept_.emplace_back(
        Kept{.info = result.info[i], .discontinuity = i == 0 && result.discontinuity});
    if (result.surfaces.empty()) {
      const auto samples = request.frame(i).first(format().frame_bytes());
      kept.samples.assign(samples.begin(), samples.end());
    } else {
      kept.surface = {result.surfaces[i]};
    }
  }
  next_ = kept_.size();
  return result;
}

}  // namespace headrace
