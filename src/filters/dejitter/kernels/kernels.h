#pragma once

#include "filters/common/lines/line_store.h"

namespace headrace::dejitter {

using lines::kLineMargin;
using lines::LineRing;

#include "filters/dejitter/kernels/parameters.h"

KernelSet load_kernels(Compute& compute);

}  // namespace headrace::dejitter
