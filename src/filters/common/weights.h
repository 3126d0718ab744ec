#pragma once

// The weights with which one axis of a plane is resampled.

#include <vector>

#include "filters/options.h"

namespace headrace::pictures {

enum class Interpolation { spline36, spline16, spline64, lanczos, bicubic, bilinear, nearest };

// --kernel.
void declare_kernel(OptionTable& options, Interpolation& kernel, const std::string& help);

// Result `i` lies at `start + i * step` among the `from` samples, whose centres are 0, 1, 2...
struct Sampling {
  int from = 0;
  int to = 0;
  double start = 0;
  double step = 1;
};

// One result's weights, for neighbouring samples. They add up to 1 << kWeightBits.
struct Weights {
  int first = 0;
  std::vector<int> values;

  int end() const { return first + static_cast<int>(values.size()); }
  int at(int sample) const {
    return sample >= first && sample < end() ? values[sample - first] : 0;
  }
};

// Beyond the ends, the samples are mirrored.
std::vector<Weights> make_weights(Interpolation kernel, const Sampling& sampling);

}  // namespace headrace::pictures
