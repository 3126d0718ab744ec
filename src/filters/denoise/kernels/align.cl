// Motion compensation: the residual of each neighbour, once it is moved onto the picture. An item
// is a column of a block. On the CPU, Lanes is at most one block wide here.

// Samples have this many more bits between the two passes.
enum { kAlignedBits = 6 };

// A subsampled plane's block takes the vector of the first plane's block at its centre.
FUNCTION struct MotionVector vector_in_plane(GLOBAL const struct MotionVector* vectors,
                                             const struct Aligning aligning, int picture,
                                             int block_x, int block_y, int neighbour) {
  const int wide = 1 << aligning.planes.subsampling_x;
  const int tall = 1 << aligning.planes.subsampling_y;
  const int x = within(block_x * wide + wide / 2, 0, aligning.blocks_across - 1);
  const int y = within(block_y * tall + tall / 2, 0, aligning.blocks_down - 1);
  const struct MotionVector whole =
      vectors[((long)(picture * aligning.blocks_down + y) * kNeighbours + neighbour) *
                  aligning.blocks_across +
              x];
  return vector_of((whole.x + wide / 2) >> aligning.planes.subsampling_x,
                   (whole.y + tall / 2) >> aligning.planes.subsampling_y);
}

KERNEL find_residuals(INPUT(ring), INPUT(vectors), OUTPUT(residuals),
                      const struct Aligning aligning) {
  const struct Planes planes = aligning.planes;
  const struct PaddedPlane padded = planes.padded;
  const int x = item_column();
  const int neighbour = item_row() % kNeighbours;
  const int block_y = item_row() / kNeighbours % blocks_down(padded);
  const int image = item_row() / kNeighbours / blocks_down(padded);
  const int picture = image / planes.count;
  if (x >= planes.columns || picture >= aligning.batch.count) return;
  const struct MotionVector mv =
      vector_in_plane((GLOBAL const struct MotionVector*)BYTES(vectors), aligning, picture,
                      x / kBlockWidth, block_y, neighbour);
  const int left = within(x / kBlockWidth * kBlockWidth + (mv.x >> kSubpelBits), -3 * kBlock,
                          padded.width + kBlock);
  const int top =
      within(block_y * kBlock + (mv.y >> kSubpelBits), -2 * kBlock, padded.height + kBlock);
  const int plane = image % planes.count;
  GLOBAL const uchar* from =
      BYTES(ring) + plane_start(planes, neighbour_slot(aligning.batch, picture, neighbour), plane) +
      index_of(padded, left + x % kBlockWidth - 2, top - 2);
  int across[kLanczosTaps];
  int down[kLanczosTaps];
  int centre = 1 << kAlignedBits;
  UNROLLED
  for (int i = 0; i < kLanczosTaps; ++i) {
    across[i] =
        (kLanczos[mv.x & (kSubpel - 1)][i] + (1 << (14 - kAlignedBits))) >> (15 - kAlignedBits);
    centre -= i == 2 ? 0 : across[i];
    down[i] = kLanczos[mv.y & (kSubpel - 1)][i];
  }
  across[2] = centre;

  Lanes rows[kBlock + kLanczosTaps - 1];
  EACH_OF (y, kBlock + kLanczosTaps - 1) {
    rows[y] = filter_bytes(from, across);
    from += padded.stride;
  }
  GLOBAL const uchar* own = BYTES(ring) +
                            plane_start(planes, slot_of(aligning.batch, picture), plane) +
                            index_of(padded, x, block_y * kBlock);
  GLOBAL uchar* to =
      BYTES(residuals) + residual_index(planes, image, neighbour, x, block_y * kBlock);
  EACH_OF (y, kBlock) {
    const Lanes halves =
        rounded_product(interpolate(rows + y, down), splat(1 << (16 - kAlignedBits)));
    store_clamped_bytes(to + y * planes.stride,
                        halves + splat(128) - times(load_bytes(own + y * padded.stride), 2));
  }
}
