#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/error.h"
#include "engine/format.h"

namespace headrace {

// Fits timed pictures to a file that has only a constant rate, so that each is shown at its time.
class Pacer {
 public:
  // The file's first frame is shown at `start`. Pictures that come too fast are shown up to
  // `patience` late before any is dropped.
  Pacer(Rational rate, Time start, Time patience = {})
      : rate_(rate), start_(start), patience_(patience) {}

  // How many of the file's frames the next picture fills, if it is shown until `end`: usually one,
  // more over a gap, and none where pictures come too fast. Throws Error for a gap of over an hour.
  int64_t frames_until(Time end) {
    const Time length = end - start_ - time_of_frame(filled_, rate_);
    if (length > std::chrono::hours(1) + time_of_frame(1, rate_)) {
      throw Error("the input has a gap of over an hour, too long to fill");
    }
    // The wide margin keeps jitter near half a frame from repeating and dropping by turns.
    const double due = seconds(length) * rate_.value();
    const Time lag = time_of_frame(1, rate_) - length;
    const bool shows_once = std::abs(due - 1) < 0.75 || (due < 1 && lag <= patience_);
    const int64_t frames = shows_once ? 1 : std::max<int64_t>(std::llround(due), 0);
    if (shows_once) worst_lag_ = std::max(worst_lag_, lag);
    filled_ += frames;
    return frames;
  }

  // The most that any picture has ended late.
  Time worst_lag() const { return worst_lag_; }

 private:
  Rational rate_;
  Time start_;
  Time patience_;
  Time worst_lag_{};
  int64_t filled_ = 0;
};

}  // namespace headrace
