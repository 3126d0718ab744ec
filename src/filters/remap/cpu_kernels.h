#pragma once

#include "backend/kernel.h"
#include "engine/sample_type.h"

namespace headrace::remap {

enum class Step { to_real, from_real, resample, resample_edges, spline_filter, multiply };

using CpuFunction = void (*)(const CpuTask&);

// For the best instruction set that the processor has. `real` is f32 or f64.
CpuFunction cpu_function(Step step, SampleType real);

}  // namespace headrace::remap
