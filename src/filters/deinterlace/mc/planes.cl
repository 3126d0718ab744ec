// What several of mc's kernels use.

FUNCTION struct Shape shape_of(int is_luma) {
  const struct Shape luma = {kFeatures, kFirstUnits, kSecondUnits, kTaps};
  const struct Shape chroma = {kChromaFeatures, kChromaFirstUnits, kChromaSecondUnits, kChromaTaps};
  return is_luma ? luma : chroma;
}

FUNCTION long slot_start(const struct PaddedPlane padded, int slot) {
  return (long)slot * padded.size;
}

// A block's motion to one neighbour, as the network sees it. The low bits hold the vector's y
// modulo two rows, which says whether the neighbour has the missing rows; the rest hold the speed.
enum { kPhaseBits = kSubpelBits + 1 };

// A row of those for each row of blocks and each neighbour, with a block of padding.
FUNCTION int motion_index(const struct PaddedPlane padded, int field, int x, int block_y,
                          int neighbour) {
  return ((field * (padded.rows / kBlock + 2) + block_y + 1) * kNeighbours + neighbour) *
             padded.stride +
         x + kPadding;
}
