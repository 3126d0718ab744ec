#pragma once

#include "filters/dejitter/evidence.h"

namespace headrace::dejitter {

// Keeps what was measured of the frames round the one in hand, and finds that one's shifts.
class ShiftTracker {
 public:
  static constexpr int kPast = 18;
  static constexpr int kFuture = 6;
  // The oldest frame's evidence rests on the two before it.
  static constexpr int kPreroll = kPast + 2;

  struct Correction {
    Rows shifts;
    int chroma;
  };

  explicit ShiftTracker(const PictureLayout& layout) : layout_(layout) {}

  int64_t frames_added() const { return added_; }
  void add(std::span<const Match> matches);
  // For each frame in turn, once kFuture more are added or there are no more. A steady one has
  // none.
  std::optional<Correction> next();

 private:
  PictureLayout layout_;
  int64_t added_ = 0;
  std::deque<FrameLags> lags_;  // from the frame in hand on
  // These reach back too.
  std::deque<Evidence> evidence_;
  std::deque<Movement> movements_;
};

}  // namespace headrace::dejitter
