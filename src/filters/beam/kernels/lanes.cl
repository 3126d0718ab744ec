// What beam adds to float_lanes.cl. cpu_kernels.cc has the same words.

// How many sums a kernel can keep in registers.
enum { kSumsAtOnce = 16 };

FUNCTION Lanes multiply_add(Lanes a, Lanes b, Lanes c) { return fma(a, b, c); }
FUNCTION Lanes less_product(Lanes a, Lanes b, Lanes c) { return fma(-a, b, c); }
FUNCTION Lanes where_larger(Lanes a, Lanes b, Lanes yes, Lanes no) { return a > b ? yes : no; }
