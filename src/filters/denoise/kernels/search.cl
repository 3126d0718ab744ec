// Motion estimation on noisy pictures. Vectors are found at half size, where there is less noise
// to follow, and at full size each block only chooses among those near it and adjusts the best.

enum { kNoiseMargin = 6 };

// An item is a run of samples, and the items cover the padding too.
KERNEL pad_bytes(INPUT(frame), OUTPUT(slot), const struct Framing framing) {
  const struct PaddedPlane padded = framing.planes.padded;
  const int plane = item_row() % framing.planes.count;
  const int left = item_column() * kRun - kPadding;
  const int y = item_row() / framing.planes.count - kPadding;
  if (is_past_padding(padded, left, y)) return;
  const int row =
      within(frame_row(framing, within(y, 0, padded.height - 1)), 0, framing.frame_rows - 1);
  const long first = (long)(plane * framing.frame_rows + row) * padded.width;
  const int is_inside = left >= 0 && left + kRun <= padded.width;
  struct ByteRun run;
  if (framing.bit_depth > 8) {
    GLOBAL const ushort* words = (GLOBAL const ushort*)BYTES(frame) + first;
    const int shift = framing.bit_depth - 8;
    EACH_OF (i, kRun) {
      const int sample = words[within(left + i, 0, padded.width - 1)];
      run.at[i] = (uchar)within((sample + (1 << shift >> 1)) >> shift, 0, 255);
    }
  } else if (is_inside) {
    EACH_OF (i, kRun) run.at[i] = BYTES(frame)[first + left + i];
  } else {
    EACH_OF (i, kRun) run.at[i] = BYTES(frame)[first + within(left + i, 0, padded.width - 1)];
  }
  ((GLOBAL struct ByteRun*)(BYTES(slot) + plane_start(framing.planes, 0,
                                                      plane)))[index_of(padded, left, y) / kRun] =
      run;
}

KERNEL halve_pictures(INPUT(source), OUTPUT(level), const struct Levels levels) {
  const long slot = slot_of(levels.batch, item_row() % levels.batch.count);
  halve_run(BYTES(source) + slot * levels.base_planes * levels.source.size, levels.source,
            BYTES(level) + slot * levels.padded.size, levels.padded, item_column(),
            item_row() / levels.batch.count);
}

// An item is a block of a picture, and a neighbour.
FUNCTION struct Block block_of(GLOBAL const uchar* ring, const struct Levels levels, int x,
                               int row) {
  const int picture = row / kNeighbours / blocks_down(levels.padded);
  const int neighbour = row % kNeighbours;
  const long size = (long)levels.base_planes * levels.padded.size;
  const struct Block block = {levels.padded,
                              ring + slot_of(levels.batch, picture) * size,
                              ring + neighbour_slot(levels.batch, picture, neighbour) * size,
                              x,
                              row / kNeighbours % blocks_down(levels.padded),
                              neighbour,
                              0,
                              0,
                              kNoiseMargin};
  return block;
}

FUNCTION GLOBAL const struct MotionVector* predictors_of(GLOBAL const uchar* all,
                                                         const struct Levels levels, int row) {
  const int picture = row / kNeighbours / blocks_down(levels.padded);
  return (GLOBAL const struct MotionVector*)all +
         (long)picture * kNeighbours * blocks_across(levels.source) * blocks_down(levels.source);
}

FUNCTION struct MotionVector search_block(const struct Block block, const struct PaddedPlane above,
                                          GLOBAL const struct MotionVector* predictors) {
  return search_integer(block, above, predictors, 3);
}

FUNCTION struct MotionVector search_half_size(const struct Block block,
                                              const struct PaddedPlane above,
                                              GLOBAL const struct MotionVector* predictors) {
  const struct MotionVector mv = to_subpel(search_integer(block, above, predictors, 2));
  return lucas_kanade_step(pair_subpel(block, mv), mv, 256);
}

FUNCTION int nearest_whole(int subpel) { return (subpel + kSubpel / 2) >> kSubpelBits; }

// Interpolation smooths noise, so only SADs at whole samples can be compared fairly.
FUNCTION int whole_sad(const struct Block block, const struct MotionVector mv) {
  return integer_sad(windows_at(block, block.x * kBlockWidth, block.y * kBlock - 3,
                                nearest_whole(mv.x), nearest_whole(mv.y)));
}

FUNCTION struct MotionVector choose_vector(const struct Block block, const struct PaddedPlane above,
                                           GLOBAL const struct MotionVector* predictors) {
  struct Match best = {{0, 0}, kNoMatch};
  // The block's parent, those beside that, the one nearest above or below, and no motion.
  UNROLLED
  for (int i = 0; i < 5; ++i) {
    const int x = block.x + (i == 1 ? -1 : i == 2 ? 1 : 0);
    const int y = block.y / 2 + (i == 3 ? block.y % 2 * 2 - 1 : 0);
    const struct MotionVector parent = predictors[vector_index(above, x, y, block.neighbour)];
    const struct MotionVector mv = i < 4 ? vector_of(2 * parent.x, 2 * parent.y) : vector_of(0, 0);
    if (i > 0 && size_of(mv.x - best.mv.x) + size_of(mv.y - best.mv.y) <= kSubpel / 2) continue;
    const int cost = whole_sad(block, mv);
    if (cost + (cost * kNoiseMargin >> 6) < best.cost) {
      best.mv = mv;
      best.cost = cost;
    }
  }
  // The more noise, the more detail it takes to move the vector.
  const int damping = 256 + best.cost / 8 * (best.cost / 8);
  return lucas_kanade_step(windows_at(block, block.x * kBlockWidth, block.y * kBlock - 1,
                                      best.mv.x >> kSubpelBits, best.mv.y >> kSubpelBits),
                           best.mv, damping);
}

#define SEARCH(name, block_width, find)                                                        \
  KERNEL name(INPUT(ring), INPUT(predicted), OUTPUT(vectors), const struct Levels levels) {    \
    const int across = (levels.padded.width - 1) / (block_width) + 1;                          \
    if (item_column() >= across ||                                                             \
        item_row() >= levels.batch.count * kNeighbours * blocks_down(levels.padded))           \
      return;                                                                                  \
    ((GLOBAL struct MotionVector*)BYTES(vectors))[(long)item_row() * across + item_column()] = \
        find(block_of(BYTES(ring), levels, item_column(), item_row()), levels.source,          \
             predictors_of(BYTES(predicted), levels, item_row()));                             \
  }

SEARCH(search_upper, kBlock, search_block)
SEARCH(search_half, kBlock, search_half_size)
SEARCH(search_full, kBlockWidth, choose_vector)
