#pragma once

#include <array>

#include "filters/common/weights.h"

namespace headrace::reference {

using Samples = std::vector<int>;

// One plane, with its sampling in frame coordinates. The results have 16 bits.
Samples resample(const Samples& plane, int depth, pictures::Interpolation kernel,
                 const pictures::Sampling& across, const pictures::Sampling& down,
                 bool is_interlaced);

// One pixel of 4:4:4 or RGB, in the planes' order and unrounded. Both formats have all their tags.
std::array<double, 3> convert(std::array<double, 3> pixel, const VideoFormat& from,
                              const VideoFormat& to);

}  // namespace headrace::reference
