// Places in a padded plane and between its samples, and what the search asks of two windows.

FUNCTION int within(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

FUNCTION Lanes between_bounds(Lanes values, int low, int high) {
  return smaller(larger(values, splat(low)), splat(high));
}

FUNCTION int index_of(const struct PaddedPlane padded, int x, int y) {
  return (y + kPadding) * padded.stride + x + kPadding;
}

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
