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

FUNCTION int vectors_in(const struct PaddedPlane padded) {
  return kNeighbours * blocks_across(padded) * blocks_down(padded);
}

#define SEARCH(name, is_upper, result)                                                            \
  KERNEL name(INPUT(level), INPUT(predicted), OUTPUT(vectors), const struct Levels levels) {      \
    const struct PaddedPlane padded = levels.padded;                                              \
    const int neighbour = item_row() % kNeighbours;                                               \
    const int field = item_row() / kNeighbours / blocks_down(padded);                             \
    if (item_column() >= blocks_across(padded) || field >= levels.fields.count) return;           \
    const struct Block block = {                                                                  \
        padded,                                                                                   \
        BYTES(level) + slot_start(padded, levels.fields.at[field].own),                           \
        BYTES(level) + slot_start(padded, levels.fields.at[field].others[neighbour]),             \
        item_column(),                                                                            \
        item_row() / kNeighbours % blocks_down(padded),                                           \
        neighbour,                                                                                \
        (is_upper) ? 0 : levels.fields.at[field].parity,                                          \
        (is_upper) && lanes() == 1,                                                               \
        0};                                                                                       \
    GLOBAL const struct MotionVector* predictors =                                                \
        (GLOBAL const struct MotionVector*)BYTES(predicted) + field * vectors_in(levels.source);  \
    ((GLOBAL struct MotionVector*)BYTES(vectors))[item_row() * blocks_across(padded) + block.x] = \
        result;                                                                                   \
  }

SEARCH(search_level, 1, search_integer(block, levels.source, predictors, 3))
SEARCH(search_base, 0,
       refine(block, to_subpel(search_integer(block, levels.source, predictors, 1))))
SEARCH(propagate_vectors, 0, propagate(block, predictors))
