#include "filters/dropouts/judge.h"

#include <algorithm>
#include <numeric>

namespace headrace::dropouts {
namespace {

using Suspect = StreakJudge::Suspect;

// Shorter streaks are never sure.
constexpr int kLong = 20;

// It may have flown across, or up or down, too far for the search.
bool are_twins(const Suspect& a, const Suspect& b) {
  constexpr int kFarthest = 128;
  const int rows = std::abs(a.row - b.row);
  const int columns = std::abs(a.streak.start - b.streak.start);
  return std::abs(a.length() - b.length()) <= 1 + a.length() / 32 &&
         std::abs(a.streak.level - b.streak.level) <= 16 && a.streak.kind == b.streak.kind &&
         std::max(rows, columns) < kFarthest && (rows <= 12 || columns <= 4);
}

// A long line that moves straight up or down keeps its ends, though not always its level.
bool is_scrolled(const Suspect& a, const Suspect& b) {
  return a.length() >= 2 * kLong && std::abs(a.row - b.row) <= kSearchRows &&
         std::abs(a.streak.start - b.streak.start) <= 1 &&
         std::abs(a.streak.end - b.streak.end) <= 1;
}

bool is_sharp(const Streak& streak) { return 4 * streak.step >= 3 * streak.contrast; }
bool is_of_one_field(const Streak& streak) { return 5 * streak.isolation >= 4 * streak.contrast; }

int most(const Suspect& one, int Likeness::*part) {
  return std::max(one.before.*part, one.after.*part);
}

// In a busy picture, part of a like line is found by chance, but never one so steady.
bool is_unmatched(const Suspect& one) {
  const Streak& streak = one.streak;
  const bool is_pure = streak.kind == kLevelStreak && is_of_one_field(streak) &&
                       64 * streak.roughness <= streak.contrast && one.length() >= 2 * kLong;
  return most(one, &Likeness::ridge) < (is_pure ? 40 : 20) && most(one, &Likeness::samples) < 12 &&
         most(one, &Likeness::in_place) < 32;
}

bool looks_lost(const Suspect& one) {
  const Streak& streak = one.streak;
  const bool is_rough = 2 * streak.roughness >= streak.contrast;
  const bool is_smooth = 8 * streak.roughness <= streak.contrast && one.length() >= kLong;
  return is_sharp(streak) && streak.contrast >= 32 + 4 * streak.clutter &&
         (streak.kind == kLevelStreak || (is_of_one_field(streak) && (is_rough || is_smooth)));
}

bool is_sure(const Suspect& one) {
  const Streak& streak = one.streak;
  // A flash sets a whole field apart from the other.
  const bool is_alone = 2 * streak.isolation <= 3 * streak.contrast;
  const bool is_plain = is_of_one_field(streak) && streak.kind == kLevelStreak;
  return looks_lost(one) && is_unmatched(one) && is_alone && !one.has_twin && !one.scrolls &&
         !one.is_at_edge && one.length() >= (is_plain ? kLong : 3 * kLong);
}

// It is new, as a dropout is, and also a spark or a dash that flies past.
bool is_fleeting(const Suspect& one) { return looks_lost(one) && most(one, &Likeness::ridge) < 28; }

// A line of a graphic. Where there are many, one may move too far to be found.
bool is_drawn(const Suspect& one) {
  return one.streak.kind == kLevelStreak && is_of_one_field(one.streak) && one.length() >= kLong &&
         most(one, &Likeness::samples) >= 40;
}

// What the sure dropouts of several frames tell of the tape.
struct Wear {
  void add(const std::vector<Suspect>& frame) {
    const int before = sure;
    for (const Suspect& one : frame) {
      (one.length() < kLong ? specks : streaks) += is_fleeting(one) ? 1 : 0;
      twins += is_fleeting(one) && one.has_twin ? 1 : 0;
      drawn += is_drawn(one) ? 1 : 0;
      if (!is_sure(one)) continue;
      ++sure;
      very_long += one.length() >= 4 * kLong ? 1 : 0;
      levels.at(one.streak.level) += one.streak.kind == kLevelStreak ? 1 : 0;
    }
    worn_frames += sure > before ? 1 : 0;
  }

  // Sparks and the like give a few long streaks among many short ones.
  bool has_specks() const { return 2 * specks > 3 * streaks || twins > 2 * sure; }
  bool is_worn() const { return worn_frames >= 2 && (has_specks() ? very_long : sure) >= 3; }
  bool has_graphics() const { return 3 * drawn > sure; }
  // Sure dropouts have this level.
  bool is_usual(int level) const {
    constexpr int kReach = 4;
    return std::accumulate(levels.begin() + std::max(level - kReach, 0),
                           levels.begin() + std::min(level + kReach + 1, 256), 0) > sure / 32;
  }

  int sure = 0;
  int very_long = 0;
  int specks = 0;
  int streaks = 0;
  int twins = 0;
  int drawn = 0;
  int worn_frames = 0;
  std::array<int, 256> levels{};
};

// On a worn tape, where a frame beside it may well have a like dropout.
bool is_likely(const Suspect& one, const Likeness& before, const Likeness& after,
               const Wear& wear) {
  const Streak& streak = one.streak;
  const auto stays = [](const Likeness& other) {
    return std::min(other.in_place, other.samples) >= 44;
  };
  if (stays(before) || stays(after) || one.scrolls) return false;
  const bool may_be_entering = wear.has_graphics() && most(one, &Likeness::samples) >= 36;
  if (one.is_at_edge && (may_be_entering || 2 * streak.step < streak.contrast)) return false;
  const auto [least_ridge, most_ridge] = std::minmax(before.ridge, after.ridge);
  const auto [least_samples, most_samples] = std::minmax(before.samples, after.samples);
  if (streak.kind == kLevelStreak) {
    const bool is_usual = wear.is_usual(streak.level);
    // Only a line that is found on both sides is let off.
    if (is_usual && one.length() >= 12 && streak.roughness <= 3 + streak.contrast / 32) {
      if (!is_of_one_field(streak)) return least_ridge < 28;
      return wear.has_graphics() ? least_samples < 16 || most_samples < 44 : least_samples < kAlike;
    }
    if (least_samples >= 28 || (!is_usual && streak.contrast < 32)) return false;
    if (one.length() >= 2 * kLong && most_ridge < 20) return true;
    if (!is_of_one_field(streak) || !is_sharp(streak)) return is_usual && least_ridge < 24;
    return is_usual ? least_ridge < 48 : most_ridge < 32;
  }
  if (streak.kind == kNoiseStreak) return most_samples < 12;
  return is_of_one_field(streak) && most_ridge < 20;
}

}  // namespace

void StreakJudge::add(std::span<const RowStreaks> rows) {
  constexpr int kEdge = 6;
  std::vector<Suspect> found;
  for (int y = 0; y < std::ssize(rows); ++y) {
    for (int i = 0; i < kStreaksInRow && rows[y].streaks[i].end > 0; ++i)
      found.push_back({rows[y].streaks[i], y, i, y < kEdge || y >= std::ssize(rows) - kEdge,
                       rows[y].in_previous[i]});
  }
  if (added_++ > 0) {
    for (Suspect& earlier : frames_.back()) {
      earlier.after = rows[earlier.row].of_previous[earlier.place];
      if (earlier.length() < kLong) continue;
      for (Suspect& later : found) {
        if (are_twins(earlier, later)) earlier.has_twin = later.has_twin = true;
        if (is_scrolled(earlier, later)) earlier.scrolls = later.scrolls = true;
      }
    }
  }
  frames_.push_back(std::move(found));
}

std::vector<Dropout> StreakJudge::next() {
  // The first frame, and the newest, have been compared with only one other.
  const bool is_short = added_ <= 2;
  const size_t first = added_ == std::ssize(frames_) && !is_short ? 1 : 0;
  Wear wear;
  for (size_t i = first; i < frames_.size() - (is_short ? 0 : 1); ++i) wear.add(frames_[i]);

  const bool has_before = index_ > 0;
  const bool has_after = index_ + 1 < frames_.size();
  const auto is_lost = [&](const Suspect& one) {
    if (wear.is_worn() && (!wear.has_specks() || one.length() >= 2 * kLong)) {
      return is_likely(one, has_before ? one.before : one.after, has_after ? one.after : one.before,
                       wear);
    }
    return ((has_before && has_after) || wear.sure > 1) && is_sure(one) &&
           one.length() >= (wear.has_specks() ? 6 : 2) * kLong && wear.drawn <= 4 * wear.sure;
  };
  std::vector<Dropout> dropouts;
  for (const Suspect& one : frames_[index_]) {
    if (is_lost(one)) dropouts.push_back({one.row, one.streak.start, one.streak.end});
  }
  if (index_ == kPast) {
    frames_.pop_front();
  } else {
    ++index_;
  }
  return dropouts;
}

}  // namespace headrace::dropouts
