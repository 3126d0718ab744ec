#include "io/pacer.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace headrace {

int64_t Pacer::frames_until(Time end) {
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

}  // namespace headrace
