#pragma once

#include <deque>

#include "filters/dropouts/kernels/kernels.h"

namespace headrace::dropouts {

struct Dropout {
  int row;
  int start;
  int end;
};

// Tells which of the streaks in a run of frames are dropouts. A few can be nothing else. The rest
// might be rain or sparks, and count only where the frames round them have such sure ones.
class StreakJudge {
 public:
  static constexpr int kPast = 24;
  static constexpr int kFuture = 6;
  // The oldest frame is judged against the streaks of the one before, which rest on one more.
  static constexpr int kPreroll = kPast + 2;

  int64_t frames_added() const { return added_; }
  void add(std::span<const RowStreaks> rows);
  // For each frame in turn, once kFuture more are added or there are no more. In order of rows.
  std::vector<Dropout> next();

  // A streak, and what is known of it.
  struct Suspect {
    int length() const { return streak.end - streak.start; }

    Streak streak;
    int row;
    int place;        // among the row's streaks
    bool is_at_edge;  // where things come into view, and are seen from one side only
    Likeness before;
    Likeness after{};
    bool has_twin = false;  // one much like it is somewhere in the frame before or after
    bool scrolls = false;
  };

 private:
  int64_t added_ = 0;
  size_t index_ = 0;  // of the frame in hand
  std::deque<std::vector<Suspect>> frames_;
};

}  // namespace headrace::dropouts
