#pragma once

#include "engine/compute.h"
#include "filters/motion/kernels/parameters.h"

namespace headrace::motion {

KernelSet load_kernels(Compute& compute);

}  // namespace headrace::motion
