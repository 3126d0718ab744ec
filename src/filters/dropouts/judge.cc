#include "filters/dropouts/judge.h"

#include <algorithm>

namespace headrace::dropouts {
namespace {

using Suspect = StreakJudge::Suspect;

// Shorter streaks are never sure.
constexpr int kLong = 20;

bool are_twins(const Suspect& a, const Suspect& b) {
  constexpr int kFarthest = 128;
  return std::abs(a.length() - b.length()) <= 1 + a.length() / 32 &&
         std::abs(a.streak.level - b.streak.level) <= 16 && std::abs(a.row - b.row) < kFarthest &&
         std::abs(a.streak.start - b.streak.start) < kFarthest;
}

bool is_white_or_black(const Streak& streak) {
  return (streak.level >= 205 || streak.level <= 36) &&
         streak.roughness <= 2 + streak.contrast * 4 / 32;
}
bool is_noise(const Streak& streak) { return 2 * streak.roughness >= streak.contrast; }
bool is_sharp(const Streak& streak) { return 4 * streak.step >= 3 * streak.contrast; }
bool is_of_one_field(const Streak& streak) { return 5 * streak.isolation >= 4 * streak.contrast; }

// No frame beside it has even a like line there.
bool is_new(const Suspect& one) { return std::max(one.before.ridge, one.after.ridge) < 28; }

bool looks_lost(const Suspect& one) {
  const Streak& streak = one.streak;
  return is_new(one) && is_sharp(streak) && streak.contrast >= 32 + 4 * streak.clutter &&
         (is_white_or_black(streak) || (is_noise(streak) && is_of_one_field(streak)));
}

bool is_sure(const Suspect& one) {
  return looks_lost(one) && !one.has_twin &&
         one.length() >= (is_of_one_field(one.streak) ? kLong : 3 * kLong);
}

// On a worn tape. There, one of the frames beside it may well have a like dropout.
bool is_likely(const Suspect& one, bool has_before, bool has_after) {
  const Streak& streak = one.streak;
  const Likeness& before = has_before ? one.before : one.after;
  const Likeness& after = has_after ? one.after : one.before;
  const int ridge = std::min(before.ridge, after.ridge);
  const int samples = std::min(before.samples, after.samples);
  if (std::max(before.in_place, after.in_place) >= 44 || samples >= 28) return false;
  const bool is_long = one.length() >= 24;
  if (is_white_or_black(streak)) {
    if (!is_of_one_field(streak)) return is_sharp(streak) && ridge < 24;
    return ridge < 40 ||
           (is_long && is_sharp(streak) && streak.roughness <= 2 + streak.contrast / 32);
  }
  if (!is_of_one_field(streak)) return false;
  return std::max(before.ridge, after.ridge) < 28 || (is_long && ridge < 20);
}

}  // namespace

void StreakJudge::add(std::span<const RowStreaks> rows) {
  std::vector<Suspect> found;
  for (int y = 0; y < std::ssize(rows); ++y) {
    for (int i = 0; i < kStreaksInRow && rows[y].streaks[i].end > 0; ++i)
      found.push_back({rows[y].streaks[i], y, i, rows[y].in_previous[i]});
  }
  if (added_++ > 0) {
    for (Suspect& earlier : frames_.back()) {
      earlier.after = rows[earlier.row].of_previous[earlier.place];
      if (earlier.length() < 16) continue;
      for (Suspect& later : found) {
        if (are_twins(earlier, later)) earlier.has_twin = later.has_twin = true;
      }
    }
  }
  frames_.push_back(std::move(found));
}

std::vector<Dropout> StreakJudge::next() {
  int sure = 0;
  int worn_frames = 0;
  int doubtful = 0;
  // The first frame, and the newest, have been compared with only one other.
  const bool holds_first = added_ == std::ssize(frames_);
  const size_t first = holds_first && added_ > 2 ? 1 : 0;
  const size_t end = frames_.size() - (added_ > 2 ? 1 : 0);
  for (size_t i = first; i < end; ++i) {
    const auto count = static_cast<int>(std::ranges::count_if(frames_[i], is_sure));
    sure += count;
    worn_frames += count > 0 ? 1 : 0;
    doubtful += static_cast<int>(std::ranges::count_if(frames_[i], looks_lost)) - count;
  }
  // Sparks and the like give a few long streaks among many short ones.
  const bool has_specks = doubtful > 2 * sure;
  const bool is_worn = worn_frames >= 2 && sure >= 3 && !has_specks;

  const bool has_before = index_ > 0;
  const bool has_after = index_ + 1 < frames_.size();
  std::vector<Dropout> dropouts;
  for (const Suspect& one : frames_[index_]) {
    const bool is_lost = is_worn ? is_likely(one, has_before, has_after)
                                 : has_before && has_after && is_sure(one) &&
                                       one.length() >= (has_specks ? 6 : 2) * kLong;
    if (is_lost) dropouts.push_back({one.row, one.streak.start, one.streak.end});
  }
  if (index_ == kPast) {
    frames_.pop_front();
  } else {
    ++index_;
  }
  return dropouts;
}

}  // namespace headrace::dropouts
