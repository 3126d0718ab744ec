#pragma once

#include "screen/playout.h"

namespace headrace::screen {

// Decides when computing is too slow for real time. A slow disk or a network's hiccup is no reason
// for a worse picture.
class Governor {
 public:
  struct Reading {
    Clock::time_point now;
    // Totals so far: the pictures' durations, and the time that it took to compute them.
    Time made{};
    Time busy{};
    Playout::Counts counts;
  };

  // How many times the work should be halved.
  int halvings(const Reading& reading) {
    using namespace std::chrono_literals;
    // The statistics lag, and pictures that were made in a slower way are still on theirs.
    if (!settled_at_) settled_at_ = reading.now + 300ms;
    if (!first_ && reading.now >= *settled_at_) first_ = reading;
    if (!first_) return 0;
    const Time made = reading.made - first_->made;
    const Time busy = reading.busy - first_->busy;
    if (made <= 0s || std::max(made, busy) < 600ms) return 0;

    const int64_t dropped = reading.counts.dropped - first_->counts.dropped;
    const bool is_suffering = reading.counts.stalls > first_->counts.stalls ||
                              4 * dropped > reading.counts.shown - first_->counts.shown;
    const double load = seconds(busy) / seconds(made);
    first_ = reading;
    if (load <= (is_suffering ? 0.5 : 1)) return 0;
    first_.reset();
    settled_at_.reset();
    return std::max(static_cast<int>(std::ceil(std::log2(load / 0.9))), 1);
  }

 private:
  std::optional<Clock::time_point> settled_at_;
  std::optional<Reading> first_;
};

}  // namespace headrace::screen
