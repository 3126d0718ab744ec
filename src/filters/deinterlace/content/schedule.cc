#include "filters/deinterlace/content/schedule.h"

#include <algorithm>

#include "filters/deinterlace/content/candidates.h"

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
  if (rest.attachment) info.later_attachments.emplace_back(rest.attachment, rest.parts);
}

// How many fields of film there are without a gap, from the start of `frame`. Those out of sight
// count as film.
int film_fields_from(const Window& input, int64_t frame, const std::deque<FrameClass>& classes) {
  for (int count = 0; count <= Schedule::kLookAhead && count < std::ssize(classes); ++count) {
    if (classes[count].kind.footage == Footage::video) return 2 * count;
    if (input.info(frame + count).gap_after > Time::zero()) return 2 * (count + 1);
  }
  return 4 * Schedule::kLookAhead;
}

// The field after the last of the picture that starts at `first`, as far as can be seen.
int end_of_picture(const std::deque<FrameClass>& classes, int first) {
  const auto frames = std::min<int64_t>(std::ssize(classes), Schedule::kLookAhead + 1);
  int end = first + 1;
  for (; end < 2 * frames; ++end) {
    const FrameClass& of_field = classes[end / 2];
    if (!(end % 2 == 0 ? of_field.joins_previous : of_field.is_whole || of_field.is_copy)) break;
  }
  return end;
}

// The best way to make the picture of the fields from `first` to `end`.
Planned choose_fields(const std::deque<FrameClass>& classes, int first, int end) {
  if (classes[first / 2].is_copy) return {Recipe::held};
  const auto from = [&](Recipe recipe, int field, int other = 0) {
    return Planned{recipe, {field, other}, classes[field / 2].is_bottom_first};
  };
  const auto is_bottom = [&](int field) {
    return classes[field / 2].is_bottom_first == (field % 2 == 0);
  };
  const auto off_centre = [&](int field) { return classes[field / 2].off_centre[field % 2]; };
  Planned best = from(Recipe::field, first);
  for (int field = first; field < end; ++field) {
    const FrameClass& of_field = classes[field / 2];
    if (of_field.is_copy) continue;
    if (of_field.kind.footage == Footage::blended) {
      // The others hold some of the pictures beside it.
      if (off_centre(field) < off_centre(best.fields[0])) best = from(Recipe::field, field);
    } else if (of_field.is_whole) {
      // Two fields that share a frame were compressed together.
      return from(Recipe::frame, field);
    } else if (is_bottom(field) != is_bottom(first)) {
      best = from(Recipe::weave, first, field);
    }
  }
  return best;
}

}  // namespace

void Schedule::restart(Rational rate) {
  field_ = time_of_frame(1, rate * Rational{2, 1});
  lateness_ = Time::zero();
  taken_ = 0;
}

std::vector<Planned> Schedule::plan(const Window& input, int64_t frame,
                                    const std::deque<FrameClass>& classes) {
  std::vector<Planned> pictures;
  if (classes.front().kind.footage == Footage::video) {
    plan_video(input.info(frame), classes, pictures);
  } else {
    const int film_fields = film_fields_from(input, frame, classes);
    while (taken_ < 2) {
      const int first = taken_;
      taken_ = end_of_picture(classes, first);
      Planned& picture = pictures.emplace_back(choose_fields(classes, first, taken_));
      // What comes after the longest picture is out of sight.
      picture.will_be_held = taken_ == 2 * (kLookAhead + 1) ||
                             (taken_ / 2 < std::ssize(classes) && classes[taken_ / 2].is_copy);
      picture.info = part_of(input.info(frame), first, first == 0 && taken_ > 1 ? 1 : 2);
      for (int field = 2; field < taken_; field += 2)
        extend(picture.info, part_of(input.info(frame + field / 2), 0, field + 1 < taken_ ? 1 : 2));
      even_out(picture.info, classes[(taken_ - 1) / 2].kind, film_fields - taken_);
    }
  }
  taken_ = std::max(taken_ - 2, 0);
  for (Planned& picture : pictures) keep_in_order(picture.info);
  return pictures;
}

// Over a frame that was given twice, motion pauses.
void Schedule::plan_video(const FrameInfo& info, const std::deque<FrameClass>& classes,
                          std::vector<Planned>& pictures) const {
  const int parts = options_.rate == Rate::field ? 2 : 1;
  for (int part = 0; part < parts; ++part) {
    pictures.push_back({.recipe = classes[0].is_copy ? Recipe::held : Recipe::field,
                        .fields = {part},
                        .is_bottom_first = classes[0].is_bottom_first,
                        .info = part_of(info, part, parts)});
  }
  pictures.back().will_be_held = classes.size() > 1 && classes[1].is_copy;
}

// Each picture lasts as long as a frame of the film, while that keeps it near its own fields. The
// tolerance closes before video or a gap.
void Schedule::even_out(FrameInfo& info, const Kind& kind, int film_fields_after) {
  if (options_.keeps_field_times) return;
  const Rational pace = options_.pace && is_near(*options_.pace, kind.cadence.pace())
                            ? *options_.pace
                            : kind.cadence.pace();
  const Time period = kind.footage == Footage::progressive
                          ? info.duration
                          : 2 * field_ * pace.denominator / pace.numerator;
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
