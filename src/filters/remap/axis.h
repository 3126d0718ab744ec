#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "filters/remap/remap.h"

namespace headrace::remap {

// The sample that stands at `index`, in or beyond a line of `length`; -1 for the fill value.
// Where the coordinates stop at the ends (constant and wrap), the samples go on mirrored.
int sample_at(int64_t index, int length, Border border);

// SciPy makes a cubic spline of these two borders by adding this many samples at each end.
int spline_padding(const Sampling& sampling);

int tap_count(Interpolation interpolation);

// The samples along one axis that make the value at a coordinate.
struct AxisTaps {
  std::array<int, 4> samples{-1, -1, -1, -1};
  double fraction = 0;  // from 0 to 1
};

// `length` includes the spline's padding, and `coordinate` does not. None for the fill value.
std::optional<AxisTaps> taps_at(double coordinate, int length, const Sampling& sampling);

}  // namespace headrace::remap
