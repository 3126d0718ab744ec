// Motion compensation: moves each block of each neighbour onto the field. An item is a column of a
// block, and the items cover a block of the padding too. On the CPU, Lanes is one block wide here.

// A Lanczos filter of six taps and radius 3.3 for each phase, in 1/32768. The sample at the whole
// position has one taken off its weight, which would not fit otherwise.
CONSTANT short kLanczos[kSubpel][kLanczosTaps] = {
    {0, 0, 0, 0, 0, 0},
    {463, -1602, -288, 1890, -547, 84},
    {833, -2898, -1011, 4039, -1162, 199},
    {1105, -3889, -2152, 6416, -1823, 343},
    {1281, -4582, -3679, 8977, -2507, 510},
    {1369, -4992, -5561, 11674, -3181, 691},
    {1377, -5145, -7745, 14449, -3812, 876},
    {1317, -5067, -10176, 17238, -4363, 1051},
    {1203, -4794, -12793, 19975, -4794, 1203},
    {1051, -4363, -15530, 22592, -5067, 1317},
    {876, -3812, -18320, 25024, -5145, 1377},
    {691, -3181, -21094, 27207, -4992, 1369},
    {510, -2507, -23790, 29088, -4582, 1281},
    {343, -1823, -26353, 30617, -3889, 1105},
    {199, -1162, -28729, 31757, -2898, 833},
    {84, -547, -30878, 32480, -1602, 463},
};

// Between samples 2 and 3.
FUNCTION Lanes interpolate(const Lanes* samples, const int* weights) {
  Lanes sum = samples[2];
  UNROLLED
  for (int i = 0; i < kLanczosTaps; ++i) sum = sum + rounded_product(samples[i], splat(weights[i]));
  return sum;
}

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

KERNEL align_neighbours(INPUT(before), INPUT(after), INPUT(two_before), INPUT(two_after),
                        INPUT(vectors), OUTPUT(aligned), OUTPUT(motions),
                        const struct PlaneParameters parameters) {
  const struct PaddedPlane padded = parameters.padded;
  const int x = item_column() - kBlock;
  const int block_x = item_column() / kBlock - 1;
  const int block_y = item_row() / parameters.aligned_neighbours - 1;
  const int neighbour = item_row() % parameters.aligned_neighbours;
  if (x >= padded.columns + kBlock || block_y * kBlock > padded.rows) return;
  const struct MotionVector mv = vector_in_plane((GLOBAL const struct MotionVector*)BYTES(vectors),
                                                 parameters, block_x, block_y, neighbour);
  const int left =
      within(block_x * kBlock + (mv.x >> kSubpelBits), -2 * kBlock, padded.width + kBlock);
  const int top =
      within(block_y * kBlock + (mv.y >> kSubpelBits), -2 * kBlock, padded.height + kBlock);
  GLOBAL const short* from = (GLOBAL const short*)NEIGHBOUR(neighbour) +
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
  GLOBAL short* to = (GLOBAL short*)BYTES(aligned) + neighbour * padded.size +
                     index_of(padded, x, block_y * kBlock);
  UNROLLED
  for (int y = 0; y < kBlock; ++y) {
    store_lanes(to + y * padded.stride,
                between_bounds(interpolate(rows + y, down), 0, kWorkingMax));
  }
  const int speed = within(size_of(mv.x) + size_of(mv.y), 0, 1023);
  store_lanes((GLOBAL short*)BYTES(motions) + motion_index(padded, x, block_y, neighbour),
              splat(speed << kPhaseBits | (mv.y & (2 * kSubpel - 1))));
}
