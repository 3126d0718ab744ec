#include "engine/counted_excerpt.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace headrace {

std::optional<int64_t> FrameRange::count_in(std::optional<int64_t> total) const {
  if (!total) return std::nullopt;
  return std::max<int64_t>(std::min(*total, end) - first, 0);
}

void require_start_within(FrameRange range, int64_t total, const StreamFormat& format,
                          const std::string& name) {
  if (range.first == 0 || range.first < total) return;
  if (format.kind == FrameKind::picture) {
    throw Error("{}: has no frame {}; it has {} frames, numbered from 0", name,
                range.first / format.channels, total / format.channels);
  }
  throw Error("{}: has no sound from {} on; it ends at {}", name,
              clock_text(time_of_frame(range.first, format.rate)),
              clock_text(time_of_frame(total, format.rate)));
}

CountedExcerpt::CountedExcerpt(Source& source, FrameRange range, int64_t before, int64_t after,
                               std::string name, const StopFlag& stop)
    : source_(source),
      range_(range),
      given_{range.first - std::min(before, range.first),
             range.end + std::min(after, FrameRange::kNoEnd - range.end)},
      name_(std::move(name)),
      stop_(stop) {
  const int channels = source.format().channels;
  for (int64_t* bound : {&range_.first, &range_.end, &given_.first, &given_.end})
    *bound = *bound > FrameRange::kNoEnd / channels ? FrameRange::kNoEnd : *bound * channels;
}

ReadResult CountedExcerpt::read(const ReadRequest& request) {
  if (next_ == given_.end || !reach_first(request)) return {};
  ReadRequest part = request;
  part.capacity = std::min<uint64_t>(request.capacity, given_.end - next_);
  ReadResult result = source_.read(part);
  int64_t number = next_;
  for (FrameInfo& info : result.info) {
    info.is_preroll = number < range_.first || number >= range_.end;
    ++number;
  }
  next_ += static_cast<int64_t>(result.count);
  return result;
}

// What the source cannot skip is read, and dropped without being completed.
bool CountedExcerpt::reach_first(ReadRequest request) {
  // After one picture it may be able to skip again, as in the next file of a series.
  const size_t most = format().kind == FrameKind::picture ? 1 : request.capacity;
  request.accepts_borrowed = false;
  while (next_ < given_.first && !stop_) {
    int64_t passed = source_.skip(given_.first - next_);
    if (passed == 0) {
      request.capacity = std::min<uint64_t>(most, given_.first - next_);
      passed = static_cast<int64_t>(source_.read(request).count);
    }
    if (passed == 0) break;
    next_ += passed;
  }
  return next_ >= given_.first;
}

bool CountedExcerpt::next_format() {
  if (next_ == given_.end) {
    source_.confirm_frames();
    return false;
  }
  if (source_.next_format()) return true;
  if (!stop_) require_start_within(range_, next_, format(), name_);
  return false;
}

std::optional<int64_t> CountedExcerpt::expected_frames() const {
  return (format().kind == FrameKind::picture ? range_ : given_)
      .count_in(source_.expected_frames());
}

}  // namespace headrace
