// How far a sample stands out from the lines round it.

// Offsets to the rows 1, 2, 4 and 6 away.
struct Neighbours {
  int up[4];
  int down[4];
};

FUNCTION struct Neighbours neighbours_of(int y, int height, int pitch) {
  struct Neighbours near;
  UNROLLED for (int i = 0; i < 4; ++i) {
    const int rows = max(2 * i, 1);
    near.up[i] = MIRRORED(y, -rows, height) * pitch;
    near.down[i] = MIRRORED(y, rows, height) * pitch;
  }
  return near;
}

FUNCTION int is_extreme(int level) { return level >= kLeastWhite || level <= kMostBlack; }

// Negative below the range of `a` and `b`, and 0 within it.
FUNCTION int beyond(int value, int a, int b) { return value - clamp(value, min(a, b), max(a, b)); }

// It is beyond the next lines of its field. Or, as one of up to three damaged lines, it is beyond
// both the other field and some line of its own to each side.
FUNCTION int score_at(GLOBAL const uchar* at, const struct Neighbours near) {
  const int value = at[0];
  const int up = at[near.up[1]];
  const int down = at[near.down[1]];
  const int thin = beyond(value, up, down);
  const int woven = beyond(value, at[near.up[0]], at[near.down[0]]);
  const int up2 = at[near.up[2]];
  const int up3 = at[near.up[3]];
  const int down2 = at[near.down[2]];
  const int down3 = at[near.down[3]];
  const int darker = max(min(up, min(up2, up3)), min(down, min(down2, down3)));
  const int lighter = min(max(up, max(up2, up3)), max(down, max(down2, down3)));
  const int bright = max(max(thin, min(woven, value - darker)), 0);
  const int dark = max(max(-thin, min(-woven, lighter - value)), 0);
  return bright >= dark ? bright : -dark;
}
