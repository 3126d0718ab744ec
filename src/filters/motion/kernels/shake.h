// What the host and the kernels share about camera shake. It follows parameters.h in a GPU's text.

#ifndef HEADRACE_FILTERS_MOTION_SHAKE_H
#define HEADRACE_FILTERS_MOTION_SHAKE_H

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
#include "filters/motion/kernels/parameters.h"
#define EVERYWHERE inline
namespace headrace::motion {
#else
#define EVERYWHERE FUNCTION
#endif

// In cells, which are means of the input's pixels.
enum { kPatchWidth = 32, kPatchHeight = 16, kPatchInset = 8, kSearchReach = 16 };
enum { kPatchesAcross = 6, kPatchesDown = 5, kMaxPatches = kPatchesAcross * kPatchesDown };
enum { kLargestPatchScale = 8 };

// A grid of patches in the first plane of each of some pictures.
struct Patches {
  int width;  // in pixels
  int extra_bits;
  int picture_stride;
  int scale;    // a cell's side
  int columns;  // of cells
  int rows;
  int across;
  int down;
};

enum { kCostLeft, kCostRight, kCostAbove, kCostBelow, kCostHere, kCostsOfMatch };

// Where a key frame's patch is in another frame. Costs are sums of absolute differences.
struct Match {
  short x;
  short y;
  short detail;  // the cost against a plain patch; zero for no match
  short costs[kCostsOfMatch];
};

// Of one frame: each patch at its own place, and at the best place if there was a search.
struct Matches {
  struct Match probed[kMaxPatches];
  struct Match found[kMaxPatches];
};

// In 256ths of a pixel.
struct Offset {
  int x;
  int y;
};

EVERYWHERE int patch_left(const struct Patches patches, int patch) {
  return kPatchInset + patch % patches.across * (patches.columns - 2 * kPatchInset - kPatchWidth) /
                           (patches.across - 1);
}

EVERYWHERE int patch_top(const struct Patches patches, int patch) {
  return kPatchInset + patch / patches.across * (patches.rows - 2 * kPatchInset - kPatchHeight) /
                           (patches.down - 1);
}

// Whether a match fixes the place across (axis 0) or down. Unrelated patches cost 1.4 times their
// detail, and an edge fixes nothing along itself.
EVERYWHERE int is_firm(const struct Match match, int axis) {
  const int here = match.costs[kCostHere];
  const int before = match.costs[axis == 0 ? kCostLeft : kCostAbove] - here;
  const int after = match.costs[axis == 0 ? kCostRight : kCostBelow] - here;
  return 10 * here < 11 * match.detail && before >= 0 && after >= 0 &&
         8 * (before + after) > here + 256;
}

// From a place in the model to the same place in the picture.
EVERYWHERE struct Offset offset_at(const struct Warp warp, const struct Layout layout, int x,
                                   int y) {
  const struct Offset offset = {warp.x - (warp.roll * (y - layout.height / 2) >> 8),
                                warp.y + (warp.roll * (x - layout.width / 2) >> 8)};
  return offset;
}

#undef EVERYWHERE
#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
}
#endif

#endif
