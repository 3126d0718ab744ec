// Motion estimation. Finds each block's vector to each neighbouring field: by a hierarchical SAD
// search in whole samples, then by Lucas-Kanade steps, and last by trying the vectors found around
// it. An item is a block and a neighbour. At the base, only the field's own rows are compared.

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

// The vector that another neighbour's would mean for this one, if the motion were steady.
FUNCTION struct MotionVector scaled_vector(const struct MotionVector mv, int source,
                                           int neighbour) {
  const int halves = source / 2 == neighbour / 2 ? 2 : source < neighbour ? 4 : 1;
  const int factor = (source ^ neighbour) & 1 ? -halves : halves;
  return vector_of(mv.x * factor / 2, mv.y * factor / 2);
}

FUNCTION struct WindowPair pair_windows(const struct Block block, int rows, int across, int down) {
  const struct PaddedPlane padded = block.padded;
  const int left = block.x * kBlock - (kWindow - kBlock) / 2;
  const int top = block.y * kBlock + kBlock / 2 - rows + block.parity;
  const struct WindowPair windows = {block.own, block.other, index_of(padded, left, top),
                                     index_of(padded, within(left + across, -kWindow, padded.width),
                                              within(top + down, -kWindow, padded.height)),
                                     padded.stride};
  return windows;
}

FUNCTION struct Match try_integer(const struct Block block, struct Match best,
                                  const struct MotionVector mv, int penalty) {
  const int cannot_win = best.cost <= penalty || (best.cost != kNoMatch && are_same(mv, best.mv));
  if (cannot_win && !block.is_eager) return best;
  const int cost = penalty + integer_sad(pair_windows(block, kIntegerRows, mv.x, mv.y));
  if (cost < best.cost) {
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

FUNCTION struct MotionVector refine(const struct Block block, struct MotionVector mv) {
  for (int step = 0; step < 2; ++step) {
    const struct StructureTensor tensor =
        structure_tensor(pair_subpel(block, mv), bilinear_for(mv));
    // Damping holds the step back along an edge, where the window cannot tell.
    const int damping = 64 + (tensor.xx + tensor.yy) / 128;
    const long xx = tensor.xx + damping;
    const long yy = tensor.yy + damping;
    const long xy = tensor.xy;
    // The gradients are doubled, and the residuals are finer than the step.
    const long divisor = (xx * yy - xy * xy) << (kBilinearBits - kSubpelBits - 1);
    const int across = limited_quotient(yy * tensor.xt - xy * tensor.yt, divisor, 12);
    const int down = limited_quotient(xx * tensor.yt - xy * tensor.xt, divisor, 12);
    if (across == 0 && down == 0) break;
    mv = vector_of(mv.x + across, mv.y + down);
  }
  return mv;
}

FUNCTION int sad_at(const struct Block block, const struct MotionVector mv) {
  return subpel_sad(pair_subpel(block, mv), bilinear_for(mv));
}

FUNCTION struct Match try_subpel(const struct Block block, struct Match best,
                                 const struct MotionVector mv) {
  const int is_close = size_of(mv.x - best.mv.x) + size_of(mv.y - best.mv.y) <= 4;
  if (best.cost == 0 || (best.cost != kNoMatch && is_close)) return best;
  const int cost = sad_at(block, mv);
  if (cost < best.cost) {
    best.mv = mv;
    best.cost = cost;
  }
  return best;
}

FUNCTION struct MotionVector propagate(const struct Block block,
                                       GLOBAL const struct MotionVector* found) {
  const struct PaddedPlane padded = block.padded;
  struct Match best = {{0, 0}, kNoMatch};
  const int neighbour = block.neighbour;
  const struct MotionVector candidates[7] = {
      found[vector_index(padded, block.x, block.y, neighbour)],
      scaled_vector(found[vector_index(padded, block.x, block.y, neighbour ^ 1)], neighbour ^ 1,
                    neighbour),
      scaled_vector(found[vector_index(padded, block.x, block.y, neighbour ^ 2)], neighbour ^ 2,
                    neighbour),
      found[vector_index(padded, block.x - 1, block.y, neighbour)],
      found[vector_index(padded, block.x + 1, block.y, neighbour)],
      found[vector_index(padded, block.x, block.y - 1, neighbour)],
      found[vector_index(padded, block.x, block.y + 1, neighbour)]};
  for (int i = 0; i < 7; ++i) best = try_subpel(block, best, candidates[i]);
  if (are_same(best.mv, vector_of(0, 0))) return best.mv;
  return sad_at(block, vector_of(0, 0)) <= best.cost ? vector_of(0, 0) : best.mv;
}

#define SEARCH(name, is_upper, result)                                                          \
  KERNEL name(INPUT(own), INPUT(before), INPUT(after), INPUT(two_before), INPUT(two_after),     \
              INPUT(predicted), OUTPUT(vectors), const struct Levels levels) {                  \
    const int neighbour = item_row() % kNeighbours;                                             \
    const struct Block block = {levels.padded,                                                  \
                                BYTES(own),                                                     \
                                NEIGHBOUR(neighbour),                                           \
                                item_column(),                                                  \
                                item_row() / kNeighbours,                                       \
                                neighbour,                                                      \
                                levels.parity,                                                  \
                                (is_upper) && lanes() == 1};                                    \
    if (block.x >= blocks_across(block.padded) || block.y >= blocks_down(block.padded)) return; \
    GLOBAL const struct MotionVector* predictors =                                              \
        (GLOBAL const struct MotionVector*)BYTES(predicted);                                    \
    ((GLOBAL struct MotionVector*)BYTES(                                                        \
        vectors))[vector_index(block.padded, block.x, block.y, neighbour)] = result;            \
  }

FUNCTION struct MotionVector to_subpel(const struct MotionVector whole) {
  return vector_of(whole.x * kSubpel, whole.y * kSubpel);
}

SEARCH(search_level, 1, search_integer(block, levels.source, predictors, 3))
SEARCH(search_base, 0,
       refine(block, to_subpel(search_integer(block, levels.source, predictors, 1))))
SEARCH(propagate_vectors, 0, propagate(block, predictors))
