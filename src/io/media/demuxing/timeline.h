#pragma once

#include <optional>
#include <span>

#include "engine/frame.h"

namespace headrace::media {

// A decoded picture's own account of its timing.
struct Stamp {
  std::optional<Time> time;
  int fields = 2;
};

// The first of `candidates` that fits the stamps, or else the first that is known. Containers often
// state the field rate, or an average, as the frame rate. Where the rate varies they may state only
// that of their clock, and then it is measured.
Rational choose_frame_rate(std::span<const Stamp> stamps, std::span<const Rational> candidates);

// For stamps that keep no steady pace.
Rational mean_frame_rate(std::span<const Stamp> stamps);

// Gives every picture a time later than the one before. Stamps that differ from the regular pace
// only by the container's rounding are put back on it; real gaps stay.
class Timeline {
 public:
  // `tick` is the resolution of the stamps.
  void set_pace(Rational frame_rate, Time tick);

  // Sets the time and the regular duration.
  void place(const Stamp& stamp, FrameInfo& info);
  // Makes `info` last until `next`, or end in a gap if it would last far too long.
  static void close(FrameInfo& info, Time next);

 private:
  Time expected() const;

  Rational field_rate_{50, 1};
  Time tolerance_{};
  Time anchor_{};
  int64_t fields_since_anchor_ = 0;
  std::optional<Time> latest_;
};

}  // namespace headrace::media
