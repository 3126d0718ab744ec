#pragma once

#include "engine/compute.h"
#include "filters/motion/kernels/shake.h"

namespace headrace::motion {

KernelSet load_kernels(Compute& compute);

}  // namespace headrace::motion
