#pragma once

#include <algorithm>
#include <vector>

#include "base/arithmetic.h"
#include "filters/common/compensation/parameters.h"

namespace headrace::compensation {

inline PaddedPlane pad_plane(int width, int height) {
  const int columns = round_up<int>(width, kTile);
  const int rows = round_up<int>(height, kBlock);
  const int stride = columns + 2 * kPadding;
  return {width, height, columns, rows, stride, stride * (rows + 2 * kPadding)};
}

inline int blocks_in(int samples) { return divide_up<int>(samples, kBlock); }

// From `base` up, each half the size of the one before.
inline std::vector<PaddedPlane> pyramid_levels(const PaddedPlane& base) {
  // The top's search then reaches about a tenth of the picture.
  constexpr int kLargestTop = 64;
  std::vector levels{base};
  while (std::max(levels.back().width, levels.back().height) > kLargestTop)
    levels.push_back(
        pad_plane(divide_up(levels.back().width, 2), divide_up(levels.back().height, 2)));
  return levels;
}

}  // namespace headrace::compensation
