#pragma once

#include "backend/kernel.h"

namespace headrace::deinterlace {

// Each runs the best SIMD version for this CPU. kernel_code() gives the arguments.
void bob8(const CpuTask& task);
void bob16(const CpuTask& task);
void yadif8(const CpuTask& task);
void yadif16(const CpuTask& task);
void bwdif8(const CpuTask& task);
void bwdif16(const CpuTask& task);

}  // namespace headrace::deinterlace
