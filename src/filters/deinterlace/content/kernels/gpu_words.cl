// cpu_kernels.cc has the same word.
#define ACROSS_CELLS UNROLLED
