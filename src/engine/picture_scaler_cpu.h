#pragma once

#include "backend/kernel.h"

namespace headrace {

#include "engine/scaling.h"

void scale_colours_on_cpu(const CpuTask& task);
void scale_values_on_cpu(const CpuTask& task);

}  // namespace headrace
