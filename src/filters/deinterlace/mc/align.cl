// Motion compensation: moves each block of each neighbour onto the field. An item is a column of a
// block, and the items cover a block of the padding too. On the CPU, Lanes is one block wide here.

// A subsampled plane's block takes the vector of the first plane's block at its centre.
FUNCTION struct MotionVector vector_in_plane(GLOBAL const struct MotionVector* vectors,
                                             const struct PlaneParameters parameters, int block_x,
                                             int block_y, int neighbour) {
  const int wide = 1 << parameters.subsampling_x;
  const int tall = 1 << parameters.subsampling_y;
  const int x = within(block_x * wide + wide / 2, 0, parameters.blocks_across - 1);
  const int y = within(block_y * tall + tall / 2, 0, parameters.blocks_down - 1);
  const struct MotionVector whole =
      vectors[(y * kNeighbours + neighbour) * parameters.blocks_across + x];
  const struct MotionVector mv = {(whole.x + wide / 2) >> parameters.subsampling_x,
                                  (whole.y + tall / 2) >> parameters.subsampling_y};
  return mv;
}

KERNEL align_neighbours(INPUT(planes), INPUT(vectors), OUTPUT(aligned), OUTPUT(motions),
                        const struct PlaneLaunch launch) {
  const struct PlaneParameters parameters = launch.plane;
  const struct PaddedPlane padded = parameters.padded;
  const int x = item_column() - kBlock;
  const int block_x = item_column() / kBlock - 1;
  const int neighbour = item_row() % parameters.aligned_neighbours;
  const int band = item_row() / parameters.aligned_neighbours;
  const int field = band / (padded.rows / kBlock + 2);
  const int block_y = band % (padded.rows / kBlock + 2) - 1;
  if (x >= padded.columns + kBlock || field >= launch.fields.count) return;
  const struct MotionVector mv =
      vector_in_plane((GLOBAL const struct MotionVector*)BYTES(vectors) +
                          field * kNeighbours * parameters.blocks_across * parameters.blocks_down,
                      parameters, block_x, block_y, neighbour);
  const int left =
      within(block_x * kBlock + (mv.x >> kSubpelBits), -2 * kBlock, padded.width + kBlock);
  const int top =
      within(block_y * kBlock + (mv.y >> kSubpelBits), -2 * kBlock, padded.height + kBlock);
  GLOBAL const short* from = (GLOBAL const short*)BYTES(planes) +
                             slot_start(padded, launch.fields.at[field].others[neighbour]) +
                             index_of(padded, left + x - block_x * kBlock - 2, top - 2);
  int across[kLanczosTaps];
  int down[kLanczosTaps];
  UNROLLED
  for (int i = 0; i < kLanczosTaps; ++i) {
    across[i] = kLanczos[mv.x & (kSubpel - 1)][i];
    down[i] = kLanczos[mv.y & (kSubpel - 1)][i];
  }

  Lanes rows[kBlock + kLanczosTaps - 1];
  UNROLLED
  for (int y = 0; y < kBlock + kLanczosTaps - 1; ++y) {
    Lanes samples[kLanczosTaps];
    UNROLLED
    for (int i = 0; i < kLanczosTaps; ++i) samples[i] = load_lanes(from + y * padded.stride + i);
    rows[y] = interpolate(samples, across);
  }
  GLOBAL short* to = (GLOBAL short*)BYTES(aligned) +
                     slot_start(padded, field * kNeighbours + neighbour) +
                     index_of(padded, x, block_y * kBlock);
  UNROLLED
  for (int y = 0; y < kBlock; ++y) {
    store_lanes(to + y * padded.stride,
                between_bounds(interpolate(rows + y, down), 0, kWorkingMax));
  }
  const int speed = within(size_of(mv.x) + size_of(mv.y), 0, 1023);
  store_lanes((GLOBAL short*)BYTES(motions) + motion_index(padded, field, x, block_y, neighbour),
              splat(speed << kPhaseBits | (mv.y & (2 * kSubpel - 1))));
}
