// Motion estimation. Finds each block's vector to each neighbouring field: by a hierarchical SAD
// search in whole samples, then by Lucas-Kanade steps, and last by trying the vectors found around
// it. An item is a block and a neighbour. At the base, only the field's own rows are compared.

// The vector that another neighbour's would mean for this one, if the motion were steady.
FUNCTION struct MotionVector scaled_vector(const struct MotionVector mv, int source,
                                           int neighbour) {
  const int halves = source / 2 == neighbour / 2 ? 2 : source < neighbour ? 4 : 1;
  const int factor = (source ^ neighbour) & 1 ? -halves : halves;
  return vector_of(mv.x * factor / 2, mv.y * factor / 2);
}

FUNCTION struct MotionVector refine(const struct Block block, struct MotionVector mv) {
  for (int step = 0; step < 2; ++step) {
    const struct MotionVector next = lucas_kanade_step(pair_subpel(block, mv), mv, 64);
    if (are_same(next, mv)) break;
    mv = next;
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
                                (is_upper) && lanes() == 1,                                     \
                                0};                                                             \
    if (block.x >= blocks_across(block.padded) || block.y >= blocks_down(block.padded)) return; \
    GLOBAL const struct MotionVector* predictors =                                              \
        (GLOBAL const struct MotionVector*)BYTES(predicted);                                    \
    ((GLOBAL struct MotionVector*)BYTES(                                                        \
        vectors))[vector_index(block.padded, block.x, block.y, neighbour)] = result;            \
  }

SEARCH(search_level, 1, search_integer(block, levels.source, predictors, 3))
SEARCH(search_base, 0,
       refine(block, to_subpel(search_integer(block, levels.source, predictors, 1))))
SEARCH(propagate_vectors, 0, propagate(block, predictors))
