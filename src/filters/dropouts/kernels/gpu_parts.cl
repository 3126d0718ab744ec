// What cpu_kernels.cc has in other forms.

FUNCTION int lane_count(void) { return 1; }
FUNCTION int highest(Lanes values) { return values; }

// Adds the SAD of a window at each place in the longer run.
FUNCTION void add_window_costs(const int* window, const int* run, int* costs) {
  UNROLLED for (int i = 0; i < 2 * kMatchReach; ++i) {
    UNROLLED for (int x = 0; x < kWindow; ++x) costs[i] += distance_between(window[x], run[i + x]);
  }
}

// Sums the scores of each block. What was the same in the frame before is no dropout.
KERNEL score_blocks(INPUT(lines), OUTPUT(scores), const struct Finding finding) {
  const int frame = item_row() / finding.height;
  const int y = item_row() % finding.height;
  const int x = item_column() * kScoredBlock;
  if (frame >= finding.ring.frames || x >= finding.width) return;
  GLOBAL const uchar* line = BYTES(lines) + LINE_OFFSET(finding.ring, frame, y) + x;
  GLOBAL const uchar* before = BYTES(lines) + LINE_OFFSET(finding.ring, frame - 1, y) + x;
  const struct Neighbours near = neighbours_of(y, finding.height, finding.ring.pitch);
  const int has_previous = frame > 0 || finding.ring.has_previous;
  int sum = 0;
  int seeds = 0;
  UNROLLED for (int i = 0; i < kScoredBlock; ++i) {
    GLOBAL const uchar* at = line + i;
    const int change = has_previous ? distance_between(at[0], before[i]) : 255;
    const int score = min(size_of(score_at(at, near)), change);
    const int steady = is_extreme(at[0]) ? score - distance_between(at[0], at[1]) : 0;
    const int woven = size_of(beyond(at[0], at[near.up[0]], at[near.down[0]]));
    sum += score;
    seeds += max(max(steady, min(score, woven) - kGreatScore), 0);
  }
  GLOBAL short* sums =
      (GLOBAL short*)BYTES(scores) + 2L * item_row() * finding.blocks + item_column();
  sums[0] = (short)sum;
  sums[finding.blocks] = (short)seeds;
}
