// Places in a padded plane, and what the search asks of two windows.

FUNCTION int within(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

FUNCTION Lanes between_bounds(Lanes values, int low, int high) {
  return smaller(larger(values, splat(low)), splat(high));
}

FUNCTION int index_of(const struct PaddedPlane padded, int x, int y) {
  return (y + kPadding) * padded.stride + x + kPadding;
}

FUNCTION struct Shape shape_of(int is_luma) {
  const struct Shape luma = {kFeatures, kFirstUnits, kSecondUnits, kTaps};
  const struct Shape chroma = {kChromaFeatures, kChromaFirstUnits, kChromaSecondUnits, kChromaTaps};
  return is_luma ? luma : chroma;
}

// Where the windows start in their planes of bytes. The first index is a multiple of four.
struct WindowPair {
  GLOBAL const uchar* own;
  GLOBAL const uchar* other;
  int own_at;
  int other_at;
  int stride;
};

// The weights of the four samples round a point. Their sum is 1 << kBilinearBits.
struct Bilinear {
  int top_left;
  int top_right;
  int bottom_left;
  int bottom_right;
};

// Sums over a window of products of its doubled gradients, x and y, and of t, the residual: its
// samples less the other window's, times 1 << kBilinearBits.
struct StructureTensor {
  int xx;
  int xy;
  int yy;
  int xt;
  int yt;
};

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
