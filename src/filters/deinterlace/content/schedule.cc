#include "filters/deinterlace/content/schedule.h"

#include <algorithm>

namespace headrace::deinterlace {
namespace {

// The share of a frame's time that belongs to one of its `parts` progressive frames.
FrameInfo part_of(FrameInfo info, int part, int parts) {
  const Time start = info.duration * part / parts;
  info.time += start;
  info.duration = info.duration * (part + 1) / parts - start;
  if (part + 1 < parts) info.gap_after = Time::zero();
  info.scan = Scan::progressive;
  info.fields = 2;
  info.part = part;
  info.parts = parts;
  return info;
}

void extend(FrameInfo& info, const FrameInfo& rest) {
  info.duration = rest.time + rest.duration - info.time;
  info.gap_after = rest.gap_after;
  info.is_damaged = info.is_damaged || rest.is_damaged;
  info.next_attachment = rest.attachment;
  info.next_parts = rest.parts;
}

// How many fields of film there are without a gap, from the start of `frame`. Those past the end of
// the sequence count as film.
int film_fields_from(const Window& input, int64_t frame, const std::deque<FrameClass>& classes) {
  int count = 0;
  for (; count <= Schedule::kLookAhead; ++count) {
    if (count >= std::ssize(classes)) return 2 * (Schedule::kLookAhead + 1);
    if (classes[count].kind.footage == Footage::video) break;
    if (input.info(frame + count).gap_after > Time::zero()) return 2 * (count + 1);
  }
  return 2 * count;
}

}  // namespace

void Schedule::restart(Rational rate) {
  field_ = time_of_frame(1, rate * Rational{2, 1});
  lateness_ = Time::zero();
}

std::vector<Planned> Schedule::plan(const Window& input, int64_t frame,
                                    const std::deque<FrameClass>& classes) {
  const FrameClass& frame_class = classes.front();
  const FrameInfo& info = input.info(frame);
  std::vector<Planned> pictures;
  if (frame_class.kind.footage == Footage::video) {
    const int parts = options_.rate == Rate::field ? 2 : 1;
    pictures.push_back({Recipe::first_field, part_of(info, 0, parts)});
    if (parts == 2) pictures.push_back({Recipe::second_field, part_of(info, 1, parts)});
    for (Planned& picture : pictures) keep_in_order(picture.info);
    return pictures;
  }

  const int film_fields = film_fields_from(input, frame, classes);
  const auto add = [&](Planned picture, Footage footage, int end_field) {
    even_out(picture.info, footage, film_fields - end_field);
    keep_in_order(picture.info);
    pictures.push_back(std::move(picture));
  };
  if (!frame_class.joins_previous && !frame_class.is_whole)
    add({Recipe::first_field, part_of(info, 0, 2)}, frame_class.kind.footage, 1);
  if (frame_class.joins_previous && frame_class.is_whole) return pictures;

  Planned last = frame_class.is_whole ? Planned{Recipe::frame, part_of(info, 0, 1)}
                                      : Planned{Recipe::second_field, part_of(info, 1, 2)};
  if (classes.size() == 1 || !classes[1].joins_previous) {
    add(std::move(last), frame_class.kind.footage, 2);
    return pictures;
  }
  // Of three fields, the two that share a frame were compressed together.
  const FrameClass& next = classes[1];
  if (!frame_class.is_whole)
    last.recipe = next.is_whole ? Recipe::next_frame : Recipe::weave_with_next;
  extend(last.info, part_of(input.info(frame + 1), 0, next.is_whole ? 1 : 2));
  add(std::move(last), next.kind.footage, next.is_whole ? 4 : 3);
  return pictures;
}

// Each picture lasts as long as a frame of the film, while that keeps it near its own fields. The
// tolerance closes before video or a gap.
void Schedule::even_out(FrameInfo& info, Footage footage, int film_fields_after) {
  if (options_.keeps_field_times) return;
  const Time period = is_pulldown(footage)          ? field_ * 5 / 2
                      : footage == Footage::shifted ? field_ * 2
                                                    : info.duration;
  const Time tolerance = std::min(2 * field_, field_ * film_fields_after * 3 / 4);
  const Time lateness = std::clamp(lateness_ + period - info.duration, -tolerance, tolerance);
  info.time += lateness_;
  info.duration += lateness - lateness_;
  lateness_ = lateness;
}

// The last film picture before a discontinuity may have been shown late.
void Schedule::keep_in_order(FrameInfo& info) {
  const Time step = field_ / 4;
  if (latest_start_ && info.time <= *latest_start_ && *latest_start_ - info.time < 2 * field_) {
    const Time end = info.time + info.duration;
    info.time = *latest_start_ + step;
    info.duration = end - info.time;
  }
  if (info.duration <= Time::zero()) info.duration = step;
  latest_start_ = info.time;
}

}  // namespace headrace::deinterlace
