#pragma once

#include "engine/kernel_set.h"
#include "filters/motion/kernels/parameters.h"

namespace headrace::motion {

KernelSet load_kernels(Compute& compute);

}  // namespace headrace::motion
