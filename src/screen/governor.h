#pragma once

#include <utility>

#include "screen/playout.h"

namespace headrace::screen {

// Decides when computing is too slow for real time. A slow disk or a network's hiccup is no reason
// for a worse picture.
class Governor {
 public:
  struct Reading {
    Clock::time_point now;
    // Totals so far: the pictures' durations, the time spent computing, and how often the job has
    // had to wait for room in the queue.
    Time made{};
    Time busy{};
    int64_t waits = 0;
    Playout::Counts counts;
  };

  // How many times the work should be halved.
  int halvings(const Reading& reading) {
    using namespace std::chrono_literals;
    // The statistics lag, and pictures that were made in a slower way are still on theirs.
    if (!settled_at_) settled_at_ = reading.now + 300ms;
    if (!first_ && reading.now >= *settled_at_) first_ = reading;
    if (!first_ || reading.now - first_->now < 600ms || reading.made <= first_->made) return 0;

    const Reading first = *std::exchange(first_, reading);
    const Time elapsed = reading.now - first.now;
    const Time made = reading.made - first.made;
    const Time busy = reading.busy - first.busy;
    const bool is_behind = reading.waits == first.waits && made < elapsed * 49 / 50;
    // Drawing may share the cores or the GPU with computing.
    const bool drops_many = 5 * (reading.counts.dropped - first.counts.dropped) >
                            reading.counts.shown - first.counts.shown;
    const bool is_suspect = (is_behind || drops_many) && busy > elapsed / 2;
    // Unless computing alone is too slow, it must happen twice running.
    if (!std::exchange(was_suspect_, is_suspect) && (!is_behind || busy < made)) return 0;
    if (!is_suspect) return 0;
    *this = {};
    return std::max(static_cast<int>(std::ceil(std::log2(seconds(busy) / seconds(made) / 0.8))), 1);
  }

 private:
  std::optional<Clock::time_point> settled_at_;
  std::optional<Reading> first_;
  bool was_suspect_ = false;
};

}  // namespace headrace::screen
