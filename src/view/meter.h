#pragma once

#include <deque>

#include "engine/statistics.h"

namespace headrace::view {

// Turns a run's totals into those of its last two seconds.
class Meter {
 public:
  Totals recent(const Totals& totals, Clock::time_point now) {
    constexpr Time kSpan = std::chrono::seconds(2);
    constexpr Time kMinGap = std::chrono::milliseconds(50);
    if (readings_.empty() || now - readings_.back().first > kMinGap)
      readings_.emplace_back(now, totals);
    while (readings_.size() > 1 && now - readings_[1].first > kSpan) readings_.pop_front();
    // A page that has just come has only the whole run to go by.
    if (readings_.size() == 1) return totals;

    const auto& [then, earlier] = readings_.front();
    Totals since{.frames_in = totals.frames_in - earlier.frames_in,
                 .frames_out = totals.frames_out - earlier.frames_out,
                 .frames_done = totals.frames_done - earlier.frames_done,
                 .streaming = now - then};
    for (size_t i = 0; i < kStages.size(); ++i) {
      since.stages[i] = {totals.stages[i].busy - earlier.stages[i].busy,
                         totals.stages[i].bytes - earlier.stages[i].bytes};
    }
    return since;
  }

 private:
  std::deque<std::pair<Clock::time_point, Totals>> readings_;
};

}  // namespace headrace::view
