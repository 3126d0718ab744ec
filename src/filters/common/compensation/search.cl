// The steps of motion estimation: a hierarchical SAD search in whole samples, and Lucas-Kanade
// steps within one. The filter says how many neighbours a picture has, in kNeighbours.

struct Block {
  struct PaddedPlane padded;
  GLOBAL const uchar* own;
  GLOBAL const uchar* other;
  int x;
  int y;
  int neighbour;
  int parity;
  // On a GPU the upper levels wait for memory, so they try even needless vectors, side by side.
  int is_eager;
  // By how many 64ths a vector must beat the best so far, so that it does not follow noise.
  int margin;
};

struct Match {
  struct MotionVector mv;
  int cost;
};

enum { kNoMatch = 1 << 30 };

FUNCTION int blocks_across(const struct PaddedPlane padded) {
  return (padded.width + kBlock - 1) / kBlock;
}
FUNCTION int blocks_down(const struct PaddedPlane padded) { return padded.rows / kBlock; }

FUNCTION struct MotionVector vector_of(int x, int y) {
  const struct MotionVector mv = {x, y};
  return mv;
}

FUNCTION int are_same(const struct MotionVector a, const struct MotionVector b) {
  return a.x == b.x && a.y == b.y;
}

FUNCTION int vector_index(const struct PaddedPlane padded, int x, int y, int neighbour) {
  return (within(y, 0, blocks_down(padded) - 1) * kNeighbours + neighbour) * blocks_across(padded) +
         within(x, 0, blocks_across(padded) - 1);
}

FUNCTION struct WindowPair windows_at(const struct Block block, int left, int top, int across,
                                      int down) {
  const struct PaddedPlane padded = block.padded;
  const struct WindowPair windows = {block.own, block.other, index_of(padded, left, top),
                                     index_of(padded, within(left + across, -kWindow, padded.width),
                                              within(top + down, -kWindow, padded.height)),
                                     padded.stride};
  return windows;
}

FUNCTION struct WindowPair pair_windows(const struct Block block, int rows, int across, int down) {
  return windows_at(block, block.x * kBlock - (kWindow - kBlock) / 2,
                    block.y * kBlock + kBlock / 2 - rows + block.parity, across, down);
}

FUNCTION struct Match try_integer(const struct Block block, struct Match best,
                                  const struct MotionVector mv, int penalty) {
  const int cannot_win = best.cost <= penalty || (best.cost != kNoMatch && are_same(mv, best.mv));
  if (cannot_win && !block.is_eager) return best;
  const int cost = penalty + integer_sad(pair_windows(block, kIntegerRows, mv.x, mv.y));
  if (cost + (cost * block.margin >> 6) < best.cost) {
    best.mv = mv;
    best.cost = cost;
  }
  return best;
}

// `predictors` are the integer vectors of the level above.
FUNCTION struct MotionVector search_integer(const struct Block block,
                                            const struct PaddedPlane above,
                                            GLOBAL const struct MotionVector* predictors,
                                            int steps) {
  // Keeps vectors in flat and noisy places from wandering.
  const int penalty = 24;
  struct Match best = {{0, 0}, kNoMatch};
  best = try_integer(block, best, best.mv, 0);
  if (above.width == 0) {
    for (int y = -4; y <= 4; y += 2) {
      UNROLLED
      for (int x = -4; x <= 4; x += 2) best = try_integer(block, best, vector_of(x, y), penalty);
    }
  } else {
    // The block's parent, and the three that are nearest to it.
    UNROLLED
    for (int i = 0; i < 4; ++i) {
      const int x = block.x / 2 + i % 2 * (block.x % 2 * 2 - 1);
      const int y = block.y / 2 + i / 2 * (block.y % 2 * 2 - 1);
      const struct MotionVector predictor = predictors[vector_index(above, x, y, block.neighbour)];
      best = try_integer(block, best, vector_of(2 * predictor.x, 2 * predictor.y), penalty / 2);
    }
  }
  for (int step = 0; step < steps; ++step) {
    const struct MotionVector from = best.mv;
    UNROLLED
    for (int i = 0; i < 4; ++i) {
      const int side = i % 2 * 2 - 1;
      best = try_integer(block, best,
                         vector_of(from.x + (i < 2 ? side : 0), from.y + (i < 2 ? 0 : side)),
                         penalty + step);
    }
    if (are_same(from, best.mv)) break;
  }
  return best.mv;
}

FUNCTION struct WindowPair pair_subpel(const struct Block block, const struct MotionVector mv) {
  return pair_windows(block, kSubpelRows, mv.x >> kSubpelBits, mv.y >> kSubpelBits);
}

FUNCTION struct Bilinear bilinear_for(const struct MotionVector mv) {
  const int right = (mv.x & (kSubpel - 1)) << (kBilinearBits - kSubpelBits);
  const int bottom = (mv.y & (kSubpel - 1)) << (kBilinearBits - kSubpelBits);
  const int both_ways = right * bottom >> kBilinearBits;
  const struct Bilinear bilinear = {(1 << kBilinearBits) - right - bottom + both_ways,
                                    right - both_ways, bottom - both_ways, both_ways};
  return bilinear;
}

FUNCTION int limited_quotient(long dividend, long divisor, int most) {
  const long quotient = (2 * dividend + (dividend < 0 ? -divisor : divisor)) / (2 * divisor);
  return quotient < -most ? -most : quotient > most ? most : (int)quotient;
}

FUNCTION struct MotionVector to_subpel(const struct MotionVector whole) {
  return vector_of(whole.x * kSubpel, whole.y * kSubpel);
}

FUNCTION struct MotionVector lucas_kanade_step(const struct WindowPair windows,
                                               const struct MotionVector mv, int least_damping) {
  const struct StructureTensor tensor = structure_tensor(windows, bilinear_for(mv));
  // Damping holds the step back along an edge, where the window cannot tell.
  const int damping = least_damping + (tensor.xx + tensor.yy) / 128;
  const long xx = tensor.xx + damping;
  const long yy = tensor.yy + damping;
  const long xy = tensor.xy;
  // The gradients are doubled, and the residuals are finer than the step.
  const long divisor = (xx * yy - xy * xy) << (kBilinearBits - kSubpelBits - 1);
  const int across = limited_quotient(yy * tensor.xt - xy * tensor.yt, divisor, 12);
  const int down = limited_quotient(xx * tensor.yt - xy * tensor.xt, divisor, 12);
  return vector_of(mv.x + across, mv.y + down);
}
