#pragma once

#include "filters/remap/remap.h"
#include "filters/remap/stage.h"

namespace headrace::remap {

// Adds the stages that turn samples into the coefficients of the cubic B-spline through them, and
// gives their format. The usual recursive filter would be serial, and would spread one NaN over the
// whole frame, so this is its impulse response, cut off below the precision of a double.
StreamFormat add_spline_filter(Stages& stages, const StreamFormat& frames,
                               const Sampling& sampling);

}  // namespace headrace::remap
