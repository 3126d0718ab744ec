#pragma once

#include "filters/remap/remap.h"
#include "filters/remap/stage.h"

namespace headrace::remap {

// For cubic interpolation, `frames` are those of add_spline_filter().
std::unique_ptr<Operator> make_resampler(const StreamFormat& frames, Plane output_shape,
                                         std::vector<Array> maps, const Sampling& sampling);

}  // namespace headrace::remap
