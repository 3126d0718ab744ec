// Follows the blocks that score well to the ends of their streaks, and describes those.

struct Tracing {
  GLOBAL const uchar* line;
  struct Neighbours near;
  int width;
  int noise;  // a sample's usual score
};

// The last column to which, going from `x` by `step`, the scores more than pay the penalty. With a
// `sign` of 0 they count either way.
FUNCTION int reach_of(const struct Tracing row, int x, int step, int sign, int penalty) {
  int last = x;
  int debt = 0;
  for (x += step; x >= 0 && x < row.width && debt < 6 * penalty; x += step) {
    const int score = score_at(row.line + x, row.near);
    debt += penalty - min(sign == 0 ? size_of(score) : max(sign * score, 0), 3 * penalty);
    if (debt >= 0) continue;
    debt = 0;
    last = x;
  }
  return last;
}

// The same for staying at one level. That carries it past background of that level too.
FUNCTION int level_reach_of(const struct Tracing row, int x, int step, int level, int tolerance) {
  enum { kLongestGap = 48 };
  int last = x;
  int misses = 0;
  for (x += step; x >= 0 && x < row.width && misses < 2 && size_of(x - last) < kLongestGap;
       x += step) {
    GLOBAL const uchar* at = row.line + x;
    misses = distance_between(at[0], level) > tolerance ? misses + 1 : 0;
    const int between = at[row.near.up[1]] + at[row.near.down[1]];
    const int between_far = at[row.near.up[3]] + at[row.near.down[3]];
    const int woven = at[row.near.up[0]] + at[row.near.down[0]];
    const int apart =
        max(distance_between(2 * at[0], between),
            min(distance_between(2 * at[0], woven), distance_between(2 * at[0], between_far)));
    if (misses == 0 && apart > 2 * tolerance) last = x;
  }
  return last;
}

FUNCTION struct Streak trace_streak(const struct Tracing row, int first) {
  int peak = first;
  int score = 0;
  for (int x = first; x < min(first + kScoredBlock + 2, row.width); ++x) {
    const int one = score_at(row.line + x, row.near);
    if (size_of(one) <= size_of(score)) continue;
    peak = x;
    score = one;
  }
  const int level = row.line[peak];
  const int tolerance = 6 + 2 * row.noise + size_of(score) / 8;
  const int start = level_reach_of(row, peak, -1, level, tolerance);
  const int end = level_reach_of(row, peak, 1, level, tolerance);
  const int sign = end - start < 3 ? 0 : score > 0 ? 1 : -1;
  const int penalty = 3 + 2 * row.noise + size_of(score) / 12;
  struct Streak streak;
  streak.start = (short)reach_of(row, start, -1, sign, sign == 0 ? penalty : 2 * penalty);
  // Before a steady level there is at most a blur.
  if (end - start >= kScoredBlock && is_extreme(level))
    streak.start = (short)max((int)streak.start, start - 2);
  streak.end = (short)(reach_of(row, end, 1, sign, penalty) + 1);
  return streak;
}

// Of the lines 2, 4 and 6 rows to one side, the nearest that is not part of the streak.
FUNCTION int nearest_unlike(const int* differences) {
  const int most = max(differences[0], max(differences[1], differences[2]));
  return 2 * differences[0] >= most ? 2 : 2 * differences[1] >= most ? 4 : 6;
}

// From at most 32 places in the part that has not faded.
FUNCTION struct Streak described(const struct Tracing row, struct Streak streak) {
  const int length = (3 * (streak.end - streak.start) + 3) / 4;
  const int places = min(length, 32);
  int contrast = 0;
  int isolation = 0;
  int roughness = 0;
  // The trace may have begun early, in background of nearly the same level.
  GLOBAL const uchar* middle = row.line + streak.start + length / 2;
  const int early = middle[-length / 6];
  const int late = middle[length / 6];
  const int typical = middle[0] - beyond(middle[0], early, late);
  int level = typical;
  int alike = 1;
  int up[3] = {0, 0, 0};
  int down[3] = {0, 0, 0};
  for (int i = 0; i < places; ++i) {
    GLOBAL const uchar* at = row.line + streak.start + i * length / places;
    contrast += size_of(score_at(at, row.near));
    isolation += size_of(beyond(at[0], at[row.near.up[0]], at[row.near.down[0]]));
    if (distance_between(at[0], typical) <= 12) {
      level += at[0];
      ++alike;
    }
    roughness += distance_between(at[0], at[1]);
    UNROLLED for (int j = 0; j < 3; ++j) {
      up[j] += distance_between(at[0], at[row.near.up[j + 1]]);
      down[j] += distance_between(at[0], at[row.near.down[j + 1]]);
    }
  }
  streak.level = (short)((level + alike / 2) / alike);
  streak.contrast = (short)(contrast / places);
  streak.isolation = (short)(isolation / places);
  streak.roughness = (short)(roughness / places);
  streak.above = (short)nearest_unlike(up);
  streak.below = (short)nearest_unlike(down);
  enum { kWhite = 205, kBlack = 36, kRoughNoise = 44 };
  const int is_level = (streak.level >= kWhite || streak.level <= kBlack) &&
                       streak.roughness <= 2 + streak.contrast / 8;
  const int is_noise =
      2 * streak.roughness >= streak.contrast && streak.roughness >= kRoughNoise && length >= 24;
  streak.kind = is_level ? kLevelStreak : is_noise ? kNoiseStreak : kOtherStreak;
  // One that is there from the line's start has no step to show.
  int step = streak.start < 2 ? streak.contrast : 0;
  for (int x = streak.start - 1; x < streak.start + min(length, 8); ++x)
    step = max(step, distance_between(row.line[x + 1], row.line[x - 2]));
  streak.step = (short)step;
  return streak;
}

FUNCTION int is_steady(GLOBAL const uchar* block) {
  int spread = 0;
  UNROLLED for (int i = 1; i < kScoredBlock; ++i) spread =
      max(spread, distance_between(block[i], block[0]));
  return is_extreme(block[0]) && spread <= 8;
}

FUNCTION int mean_score(GLOBAL const short* scores, int first, int end) {
  int sum = 0;
  for (int i = first; i < end; ++i) sum += scores[i];
  return sum / ((end - first) * kScoredBlock);
}

FUNCTION int weight_of(const struct Streak streak) {
  return (streak.end - streak.start) * streak.contrast;
}

// Whether it is worth seeking in other frames. Fine detail gives many that are not.
FUNCTION int is_suspect(const struct Streak streak) {
  const int length = streak.end - streak.start;
  const int contrast = streak.contrast;
  if (contrast < 10 + 3 * streak.clutter || weight_of(streak) < 128) return 0;
  const int is_isolated = 3 * streak.isolation >= 2 * contrast;
  if (streak.kind == kLevelStreak) return is_isolated || length >= 12;
  if (streak.kind == kNoiseStreak) return 2 * streak.isolation >= contrast;
  return is_isolated && contrast >= 32 && 4 * streak.step >= 3 * contrast &&
         weight_of(streak) >= 256 + 64 * streak.clutter;
}

// An item keeps a row's weightiest streaks.
KERNEL trace_streaks(INPUT(lines), INPUT(scores), OUTPUT(results), const struct Finding finding) {
  enum { kLeastSeed = 64, kLeastLength = 3 };
  const int frame = item_row() / finding.height;
  const int y = item_row() % finding.height;
  if (frame >= finding.ring.frames || item_column() > 0) return;
  const int blocks = (finding.width + kScoredBlock - 1) / kScoredBlock;
  GLOBAL const short* own = (GLOBAL const short*)BYTES(scores) + 2L * item_row() * finding.blocks;
  GLOBAL const short* seeds = own + finding.blocks;
  Lanes most = splat(0);
  for (int block = 0; block < finding.blocks; block += lane_count())
    most = larger(most, load_lanes(seeds + block));
  if (highest(most) < kLeastSeed) return;

  // These are of the other field, and so seldom damaged too.
  GLOBAL const short* upper = own + MIRRORED(y, -3, finding.height) * 2 * finding.blocks;
  GLOBAL const short* lower = own + MIRRORED(y, 1, finding.height) * 2 * finding.blocks;
  struct Tracing row;
  row.line = BYTES(lines) + LINE_OFFSET(finding.ring, frame, y);
  row.near = neighbours_of(y, finding.height, finding.ring.pitch);
  row.width = finding.width;
  row.noise = min(mean_score(upper, 0, blocks), mean_score(lower, 0, blocks));
  GLOBAL struct Streak* kept = ((GLOBAL struct RowStreaks*)BYTES(results))[item_row()].streaks;
  int traced = 0;
  int was_steady = 0;
  for (int block = 0; block < blocks; ++block) {
    if (seeds[block] < kLeastSeed || own[block] < kLeastSeed + 3 * kScoredBlock * row.noise)
      continue;
    if (own[block] < 3 * min(upper[block], lower[block])) continue;
    // A streak of fine detail may have run on into a dropout.
    const int x = block * kScoredBlock;
    if (x < traced && (was_steady || !is_steady(row.line + x))) continue;
    was_steady = x < traced;
    struct Streak streak = trace_streak(row, x);
    traced = max(traced, (int)streak.end);
    if (streak.end - streak.start < kLeastLength) continue;
    streak = described(row, streak);
    was_steady |= is_extreme(streak.level) && 16 * streak.roughness <= streak.contrast;
    const int first = max(streak.start / kScoredBlock - 1, 0);
    const int end = min(streak.end / kScoredBlock + 2, blocks);
    streak.clutter = (short)min(mean_score(upper, first, end), mean_score(lower, first, end));
    if (!is_suspect(streak)) continue;
    int lightest = 0;
    for (int i = 1; i < kStreaksInRow; ++i) {
      if (weight_of(kept[i]) < weight_of(kept[lightest])) lightest = i;
    }
    if (weight_of(streak) > weight_of(kept[lightest])) kept[lightest] = streak;
  }
}
