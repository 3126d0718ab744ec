#pragma once

#include "engine/compute.h"
#include "filters/smoke/kernels/parameters.h"

namespace headrace::smoke {

KernelSet load_kernels(Compute& compute);

}  // namespace headrace::smoke
