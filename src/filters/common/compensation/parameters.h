// What motion compensation's host code and kernels share. This text is C for the GPU, and C++ for
// the host.

#ifndef HEADRACE_FILTERS_COMMON_COMPENSATION_PARAMETERS_H
#define HEADRACE_FILTERS_COMMON_COMPENSATION_PARAMETERS_H

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
namespace headrace::compensation {
#endif

enum {
  // The most lanes in a vector. Rows are whole tiles.
  kTile = 32,
  // The padding round every plane, so that no kernel tests for an edge.
  kPadding = 32,
  // A block of this many samples a side has one motion vector to each neighbouring picture.
  kBlock = 8,
  // A block is matched by the window round it: this wide, and every other row.
  kWindow = 16,
  kIntegerRows = 8,
  kSubpelRows = 6,
  // Subpel vectors are in sixteenths of a sample.
  kSubpelBits = 4,
  kSubpel = 1 << kSubpelBits,
  kBilinearBits = 6,
  kLanczosTaps = 6,
  // Samples that one item takes in.
  kRun = 16,
};

// All counts are in samples.
struct PaddedPlane {
  int width;
  int height;
  int columns;  // the width, in whole tiles
  int rows;     // the height, in whole blocks
  int stride;
  int size;
};

struct MotionVector {
  int x;
  int y;
};

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
}
#endif

#endif
