// Finds each block's shift to each neighbouring field: in whole samples down the pyramid, then by
// Lucas-Kanade steps, and last by trying the shifts found around it. An item is a block and a
// neighbour. At the base, only rows that the field really has are compared.

struct Block {
  struct Sheet sheet;
  GLOBAL const uchar* own;
  GLOBAL const uchar* other;
  int x;
  int y;
  int neighbour;
  int parity;
  // On a GPU the upper levels wait for memory, so they try even needless shifts, side by side.
  int is_eager;
};

struct Match {
  struct Shift shift;
  int cost;
};

enum { kNoMatch = 1 << 30 };

FUNCTION int blocks_across(const struct Sheet sheet) { return (sheet.width + kBlock - 1) / kBlock; }
FUNCTION int blocks_down(const struct Sheet sheet) { return sheet.rows / kBlock; }

FUNCTION struct Shift shift_of(int x, int y) {
  const struct Shift shift = {x, y};
  return shift;
}

FUNCTION int are_same(const struct Shift a, const struct Shift b) {
  return a.x == b.x && a.y == b.y;
}

FUNCTION int shift_index(const struct Sheet sheet, int x, int y, int neighbour) {
  return (within(y, 0, blocks_down(sheet) - 1) * kNeighbours + neighbour) * blocks_across(sheet) +
         within(x, 0, blocks_across(sheet) - 1);
}

// The shift that another neighbour's would mean for this one, if the motion were steady.
FUNCTION struct Shift borrowed(const struct Shift shift, int lender, int neighbour) {
  const int halves = lender / 2 == neighbour / 2 ? 2 : lender < neighbour ? 4 : 1;
  const int factor = (lender ^ neighbour) & 1 ? -halves : halves;
  return shift_of(shift.x * factor / 2, shift.y * factor / 2);
}

FUNCTION struct Pairing pair_windows(const struct Block block, int rows, int across, int down) {
  const struct Sheet sheet = block.sheet;
  const int left = block.x * kBlock - (kWindow - kBlock) / 2;
  const int top = block.y * kBlock + kBlock / 2 - rows + block.parity;
  const struct Pairing pairing = {block.own, block.other, index_of(sheet, left, top),
                                  index_of(sheet, within(left + across, -kWindow, sheet.width),
                                           within(top + down, -kWindow, sheet.height)),
                                  sheet.stride};
  return pairing;
}

FUNCTION struct Match try_whole(const struct Block block, struct Match best,
                                const struct Shift shift, int toll) {
  const int cannot_win =
      best.cost <= toll || (best.cost != kNoMatch && are_same(shift, best.shift));
  if (cannot_win && !block.is_eager) return best;
  const int cost = toll + whole_mismatch(pair_windows(block, kWholeRows, shift.x, shift.y));
  if (cost < best.cost) {
    best.shift = shift;
    best.cost = cost;
  }
  return best;
}

// `guesses` are the whole shifts of the level above.
FUNCTION struct Shift search_whole(const struct Block block, const struct Sheet above,
                                   GLOBAL const struct Shift* guesses, int steps) {
  // Keeps flat and noisy places from wandering.
  const int toll = 24;
  struct Match best = {{0, 0}, kNoMatch};
  best = try_whole(block, best, best.shift, 0);
  if (above.width == 0) {
    for (int y = -4; y <= 4; y += 2) {
      UNROLLED
      for (int x = -4; x <= 4; x += 2) best = try_whole(block, best, shift_of(x, y), toll);
    }
  } else {
    // The block's parent, and the three that are nearest to it.
    UNROLLED
    for (int i = 0; i < 4; ++i) {
      const int x = block.x / 2 + i % 2 * (block.x % 2 * 2 - 1);
      const int y = block.y / 2 + i / 2 * (block.y % 2 * 2 - 1);
      const struct Shift guess = guesses[shift_index(above, x, y, block.neighbour)];
      best = try_whole(block, best, shift_of(2 * guess.x, 2 * guess.y), toll / 2);
    }
  }
  for (int step = 0; step < steps; ++step) {
    const struct Shift from = best.shift;
    UNROLLED
    for (int i = 0; i < 4; ++i) {
      const int side = i % 2 * 2 - 1;
      best =
          try_whole(block, best, shift_of(from.x + (i < 2 ? side : 0), from.y + (i < 2 ? 0 : side)),
                    toll + step);
    }
    if (are_same(from, best.shift)) break;
  }
  return best.shift;
}

FUNCTION struct Pairing pair_fine(const struct Block block, const struct Shift shift) {
  return pair_windows(block, kFineRows, shift.x >> kFineBits, shift.y >> kFineBits);
}

FUNCTION struct Blend blend_for(const struct Shift shift) {
  const int right = (shift.x & (kFine - 1)) << (kBlendBits - kFineBits);
  const int bottom = (shift.y & (kFine - 1)) << (kBlendBits - kFineBits);
  const int both_ways = right * bottom >> kBlendBits;
  const struct Blend blend = {(1 << kBlendBits) - right - bottom + both_ways, right - both_ways,
                              bottom - both_ways, both_ways};
  return blend;
}

FUNCTION int limited_quotient(long dividend, long divisor, int most) {
  const long quotient = (2 * dividend + (dividend < 0 ? -divisor : divisor)) / (2 * divisor);
  return quotient < -most ? -most : quotient > most ? most : (int)quotient;
}

FUNCTION struct Shift refine(const struct Block block, struct Shift shift) {
  for (int step = 0; step < 2; ++step) {
    const struct Pull pull = measure_pull(pair_fine(block, shift), blend_for(shift));
    // Damping holds the step back along an edge, where the window cannot tell.
    const int damping = 64 + (pull.xx + pull.yy) / 128;
    const long xx = pull.xx + damping;
    const long yy = pull.yy + damping;
    const long xy = pull.xy;
    // The slopes are doubled, and the lacks are finer than the step.
    const long divisor = (xx * yy - xy * xy) << (kBlendBits - kFineBits - 1);
    const int across = limited_quotient(yy * pull.x_lack - xy * pull.y_lack, divisor, 12);
    const int down = limited_quotient(xx * pull.y_lack - xy * pull.x_lack, divisor, 12);
    if (across == 0 && down == 0) break;
    shift = shift_of(shift.x + across, shift.y + down);
  }
  return shift;
}

FUNCTION int mismatch_at(const struct Block block, const struct Shift shift) {
  return fine_mismatch(pair_fine(block, shift), blend_for(shift));
}

FUNCTION struct Match try_fine(const struct Block block, struct Match best,
                               const struct Shift shift) {
  const int is_close = size_of(shift.x - best.shift.x) + size_of(shift.y - best.shift.y) <= 4;
  if (best.cost == 0 || (best.cost != kNoMatch && is_close)) return best;
  const int cost = mismatch_at(block, shift);
  if (cost < best.cost) {
    best.shift = shift;
    best.cost = cost;
  }
  return best;
}

FUNCTION struct Shift settle(const struct Block block, GLOBAL const struct Shift* found) {
  const struct Sheet sheet = block.sheet;
  struct Match best = {{0, 0}, kNoMatch};
  const int neighbour = block.neighbour;
  const struct Shift tries[7] = {
      found[shift_index(sheet, block.x, block.y, neighbour)],
      borrowed(found[shift_index(sheet, block.x, block.y, neighbour ^ 1)], neighbour ^ 1,
               neighbour),
      borrowed(found[shift_index(sheet, block.x, block.y, neighbour ^ 2)], neighbour ^ 2,
               neighbour),
      found[shift_index(sheet, block.x - 1, block.y, neighbour)],
      found[shift_index(sheet, block.x + 1, block.y, neighbour)],
      found[shift_index(sheet, block.x, block.y - 1, neighbour)],
      found[shift_index(sheet, block.x, block.y + 1, neighbour)]};
  for (int i = 0; i < 7; ++i) best = try_fine(block, best, tries[i]);
  if (are_same(best.shift, shift_of(0, 0))) return best.shift;
  return mismatch_at(block, shift_of(0, 0)) <= best.cost ? shift_of(0, 0) : best.shift;
}

#define SEARCH(name, is_upper, result)                                                             \
  KERNEL name(INPUT(own), INPUT(before), INPUT(after), INPUT(two_before), INPUT(two_after),        \
              INPUT(earlier), OUTPUT(shifts), const struct Levels levels) {                        \
    const int neighbour = item_row() % kNeighbours;                                                \
    const struct Block block = {levels.sheet,                                                      \
                                BYTES(own),                                                        \
                                NEIGHBOUR(neighbour),                                              \
                                item_column(),                                                     \
                                item_row() / kNeighbours,                                          \
                                neighbour,                                                         \
                                levels.parity,                                                     \
                                (is_upper) && lanes() == 1};                                       \
    if (block.x >= blocks_across(block.sheet) || block.y >= blocks_down(block.sheet)) return;      \
    GLOBAL const struct Shift* guesses = (GLOBAL const struct Shift*)BYTES(earlier);               \
    ((GLOBAL struct Shift*)BYTES(shifts))[shift_index(block.sheet, block.x, block.y, neighbour)] = \
        result;                                                                                    \
  }

FUNCTION struct Shift in_fine_steps(const struct Shift whole) {
  return shift_of(whole.x * kFine, whole.y * kFine);
}

SEARCH(search_level, 1, search_whole(block, levels.source, guesses, 3))
SEARCH(search_base, 0, refine(block, in_fine_steps(search_whole(block, levels.source, guesses, 1))))
SEARCH(settle_shifts, 0, settle(block, guesses))
