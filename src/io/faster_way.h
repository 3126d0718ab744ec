#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>

namespace headrace {

// Picks between two ways, 0 and 1, of doing the same work, by what each has lately cost. The
// slower is still tried, as conditions change, but ever more seldom: a slow turn holds up all the
// work that is in order behind it. Thread-safe.
class FasterWay {
 public:
  int choose() {
    constexpr int64_t kOpeningTrials = 8;
    constexpr int64_t kMaxTurnsPerTrial = 512;
    const std::lock_guard lock(mutex_);
    const int64_t turn = turns_++;
    if (turn < kOpeningTrials) return static_cast<int>(turn % 2);
    const bool is_trial = turn == next_trial_;
    if (is_trial) next_trial_ += std::min(turn, kMaxTurnsPerTrial);
    return (costs_[1] < costs_[0]) != is_trial ? 1 : 0;
  }

  void record(int way, double cost) {
    const std::lock_guard lock(mutex_);
    double& recent = costs_.at(way);
    // Being held up by another thread says little about the way, so a cost rises only slowly.
    recent =
        recent == 0 || cost < recent ? cost : recent + (std::min(cost, 2 * recent) - recent) / 8;
  }

 private:
  std::mutex mutex_;
  int64_t turns_ = 0;
  int64_t next_trial_ = 32;
  std::array<double, 2> costs_{};
};

}  // namespace headrace
