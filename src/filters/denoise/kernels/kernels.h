#pragma once

#include "engine/compute.h"
#include "filters/denoise/kernels/parameters.h"

namespace headrace::denoise {

KernelSet load_kernels(Compute& compute);

}  // namespace headrace::denoise
