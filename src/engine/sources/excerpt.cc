#include "engine/sources/excerpt.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace headrace {

Excerpt::Excerpt(Source& source, TimeRange range, std::string name, const StopFlag& stop)
    : source_(source),
      range_(range),
      name_(std::move(name)),
      stop_(stop),
      rate_(source.format().rate) {}

void Excerpt::set_preroll(const Preroll& preroll) {
  preroll_ = preroll;
  if (is_whole()) return;
  is_skipping_ = !preroll.reach_the_start(range_);
  // A frame with a repeated field is half as long again.
  const Time postroll =
      std::max(preroll.postroll, time_of_frame(preroll.postroll_frames, rate_) * 3 / 2);
  const Time start =
      is_skipping_ ? range_.start - preroll.preroll - rounding_slack(rate_) : Time::zero();
  source_.narrow(std::max(start, Time::zero()),
                 range_.has_end() ? range_.end + postroll : Time::max());
}

ReadResult Excerpt::read(const ReadRequest& request) {
  if (is_whole()) return source_.read(request);
  if (has_postroll()) return {};
  if (is_skipping_) return read_first(request);
  ReadResult result = source_.read(request);
  size_t count = 0;
  for (; count < result.count && !has_postroll(); ++count)
    mark(result.info[count], take(result.info[count]));
  result.count = count;
  result.info.resize(count);
  if (!result.surfaces.empty()) result.surfaces.resize(count);
  return result;
}

// A frame at a time, since a batch cannot start in its middle. A dropped frame is never completed,
// so a file's samples are not read.
ReadResult Excerpt::read_first(ReadRequest request) {
  request.capacity = 1;
  request.accepts_borrowed = false;
  while (!stop_) {
    ReadResult result = source_.read(request);
    if (result.count == 0) break;
    const Time time = take(result.info.front());
    if (time < range_.start - preroll_.preroll) continue;
    is_skipping_ = false;
    mark(result.info.front(), time);
    return result;
  }
  return {};
}

// Counts the frame, and gives the time by which it is judged.
Time Excerpt::take(const FrameInfo& info) {
  if (!reached_ && first_time_)
    next_number_ = std::llround(seconds(time_in_input(info) - *first_time_) * rate_.value());
  ++next_number_;
  const Time time = time_in_input(info) + rounding_slack(rate_);
  reached_ = time + info.duration + info.gap_after;
  return time;
}

// Only the first crossing of each bound counts, so that stray times cannot break a range up.
void Excerpt::mark(FrameInfo& info, Time time) {
  if (time >= range_.end) has_ended_ = true;
  if (!has_begun_ && has_ended_) {
    throw EmptyRange("{}: no frame starts from {} to {}", name_, clock_text(range_.start),
                     clock_text(range_.end));
  }
  if (!has_begun_ && range_.holds(time)) {
    first_number_ = next_number_ - 1;
    has_begun_ = true;
  }
  frames_after_ += has_ended_ ? 1 : 0;
  info.is_preroll = !has_begun_ || has_ended_;
}

bool Excerpt::has_postroll() const {
  return has_ended_ && frames_after_ >= preroll_.postroll_frames &&
         *reached_ - range_.end >= preroll_.postroll;
}

bool Excerpt::next_format() {
  // Operators start afresh in a new format, so it is no context for the frames before it.
  if (has_begun_ && reached_ >= range_.end) has_ended_ = true;
  if (has_ended_) {
    source_.confirm_frames();
    return false;
  }
  if (source_.next_format()) return true;
  if (has_begun_ || !range_.has_start() || stop_) return false;
  throw EmptyRange("{}: has no frame from {} on{}", name_, clock_text(range_.start),
                   reached_ ? "; it ends at " + clock_text(*reached_ - rounding_slack(rate_)) : "");
}

std::optional<int64_t> Excerpt::expected_frames() const {
  std::optional<int64_t> end = source_.expected_frames();
  if (range_.has_end()) end = std::min(end.value_or(INT64_MAX), frames_before(range_.end, rate_));
  if (!end || !range_.has_start()) return end;
  return std::max<int64_t>(*end - frames_before(range_.start, rate_), 0);
}

std::optional<Time> Excerpt::lost_until() const {
  const std::optional<Time> lost = has_ended_ ? std::nullopt : source_.lost_until();
  return lost ? std::optional(std::min(*lost, range_.end)) : std::nullopt;
}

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
