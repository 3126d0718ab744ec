// What beam adds to float_lanes.cl. cpu_kernels.cc has the same words.

// How many sums a kernel can keep in registers.
enum { kSumsAtOnce = 16 };
// The lanes of a vector.
enum { kWidth = 1 };

FUNCTION Lanes multiply_add(Lanes a, Lanes b, Lanes c) { return fma(a, b, c); }
FUNCTION Lanes less_product(Lanes a, Lanes b, Lanes c) { return fma(-a, b, c); }
FUNCTION Lanes where_larger(Lanes a, Lanes b, Lanes yes, Lanes no) { return a > b ? yes : no; }

// Each lane has its own start, and they rise. Silence follows `end`.
FUNCTION Lanes load_signals(GLOBAL const float* samples, GLOBAL const int* starts, int offset,
                            int end) {
  return *starts + offset < end ? samples[*starts + offset] : 0;
}

// Of kWidth vectors.
FUNCTION void transpose_lanes(Lanes* rows) {}
