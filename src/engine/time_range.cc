#include "engine/time_range.h"

#include <algorithm>
#include <cmath>

namespace headrace {

Time rounding_slack(Rational rate) {
  return std::min<Time>(std::chrono::microseconds(500), time_of_frame(1, rate) / 2);
}

int64_t frames_before(Time time, Rational rate) {
  return static_cast<int64_t>(std::ceil(seconds(time - rounding_slack(rate)) * rate.value()));
}

}  // namespace headrace
