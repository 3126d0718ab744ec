// Places in a sheet, and what the search asks of two windows.

FUNCTION int within(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

FUNCTION Lanes between_bounds(Lanes values, int low, int high) {
  return smaller(larger(values, splat(low)), splat(high));
}

FUNCTION int index_of(const struct Sheet sheet, int x, int y) {
  return (y + kMargin) * sheet.stride + x + kMargin;
}

FUNCTION struct Shape shape_of(int is_full) {
  const struct Shape full = {kFeatures, kFirstUnits, kSecondUnits, kTaps};
  const struct Shape brief = {kBriefFeatures, kBriefFirstUnits, kBriefSecondUnits, kBriefTaps};
  return is_full ? full : brief;
}

// Where the windows start in their sheets of bytes. The first index is a multiple of four.
struct Pairing {
  GLOBAL const uchar* own;
  GLOBAL const uchar* other;
  int own_at;
  int other_at;
  int stride;
};

// The weights of the four samples round a point. Their sum is 1 << kBlendBits.
struct Blend {
  int top_left;
  int top_right;
  int bottom_left;
  int bottom_right;
};

// Sums over a window of products of its doubled slopes, x and y, and of what the other window
// lacks, times 1 << kBlendBits.
struct Pull {
  int xx;
  int xy;
  int yy;
  int x_lack;
  int y_lack;
};

// In a kernel that has a buffer for each neighbour.
#define NEIGHBOUR(index)                       \
  ((index) == kBefore      ? BYTES(before)     \
   : (index) == kAfter     ? BYTES(after)      \
   : (index) == kTwoBefore ? BYTES(two_before) \
                           : BYTES(two_after))

// A block's motion to one neighbour, as the network sees it. The low bits hold the shift down
// modulo two rows, which says whether the neighbour has the missing rows; the rest hold the speed.
enum { kPhaseBits = kFineBits + 1 };

// A row of those for each row of blocks and each neighbour, with a block of margin.
FUNCTION int motion_index(const struct Sheet sheet, int x, int block_y, int neighbour) {
  return ((block_y + 1) * kNeighbours + neighbour) * sheet.stride + x + kMargin;
}
