#pragma once

#include "filters/common/lines/line_store.h"

namespace headrace::dropouts {

using lines::kLineMargin;
using lines::LineRing;

#include "filters/dropouts/kernels/parameters.h"

KernelSet load_kernels(Compute& compute);

}  // namespace headrace::dropouts
