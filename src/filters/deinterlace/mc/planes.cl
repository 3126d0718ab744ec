// What several of mc's kernels use.

FUNCTION struct Shape shape_of(int is_luma) {
  const struct Shape luma = {kFeatures, kFirstUnits, kSecondUnits, kTaps};
  const struct Shape chroma = {kChromaFeatures, kChromaFirstUnits, kChromaSecondUnits, kChromaTaps};
  return is_luma ? luma : chroma;
}

// In a kernel that has a buffer for each neighbour.
#define NEIGHBOUR(index)                       \
  ((index) == kBefore      ? BYTES(before)     \
   : (index) == kAfter     ? BYTES(after)      \
   : (index) == kTwoBefore ? BYTES(two_before) \
                           : BYTES(two_after))

// A block's motion to one neighbour, as the network sees it. The low bits hold the vector's y
// modulo two rows, which says whether the neighbour has the missing rows; the rest hold the speed.
enum { kPhaseBits = kSubpelBits + 1 };

// A row of those for each row of blocks and each neighbour, with a block of padding.
FUNCTION int motion_index(const struct PaddedPlane padded, int x, int block_y, int neighbour) {
  return ((block_y + 1) * kNeighbours + neighbour) * padded.stride + x + kPadding;
}
