#pragma once

#include "engine/format.h"

namespace headrace {

// From `start` up to but not including `end`, in the input's own clock.
struct TimeRange {
  Time start{};  // zero also takes in whatever comes before it
  Time end = Time::max();

  bool has_start() const { return start > Time::zero(); }
  bool has_end() const { return end != Time::max(); }
  bool holds(Time time) const { return (!has_start() || time >= start) && time < end; }
};

// People type times as they are printed, to the millisecond, and containers round them too. So a
// frame that starts this much before a time is taken to start at it.
Time rounding_slack(Rational rate);

// How many frames at `rate` start before `time`.
int64_t frames_before(Time time, Rational rate);

}  // namespace headrace
