// Shared by the host code and the kernels. It has no guard, so each of them includes it once.

// A launch has a row of items for each band of rows, plane after plane and frame after frame. On a
// GPU, an item makes kItemColumns of its band.
enum { kBandRows = 4, kItemColumns = 4, kWeightBits = 14, kColumnPadding = 16 };

struct Launching {
  long from_stride;
  long to_stride;
  long scratch_stride;
  int frames;
  int bands;  // of one frame
  int from_is_wide;
  int to_is_wide;
  int dithers;
  int is_interlaced;
};

// A plane that a launch writes. Offsets into frames are in bytes.
struct TargetPlane {
  int offset;
  int columns;
  int rows;
  int end_band;
};

// Where a pass finds its numbers in the table of ints. With a count of 0 there is no such pass.
struct Taps {
  int count;
  int firsts;
  int weights;
};

// Samples are resampled as 16 bits, first down the columns and then across the rows.
struct ResampledPlane {
  struct TargetPlane to;
  long scratch;
  int from;
  int pitch;
  int from_columns;
  int widening;
  int narrowing;
  // For frames and for fields. A row's weights lie together, and are for every row or every other.
  struct Taps down[2];
  // These count pairs of samples, from an even column. An int holds a pair's two weights, and those
  // of neighbouring results lie together, padded to a multiple of kColumnPadding.
  struct Taps across;
};

// From 0 to 255, in Bayer's order. Each field gets the whole pattern, so that they do not flicker.
#define BAYER_BIT(x, y, bit) \
  (((((x) ^ (y)) >> (bit)&1) << (7 - 2 * (bit))) | (((y) >> (bit)&1) << (6 - 2 * (bit))))
#define BAYER(x, y) \
  (BAYER_BIT(x, y, 0) | BAYER_BIT(x, y, 1) | BAYER_BIT(x, y, 2) | BAYER_BIT(x, y, 3))
