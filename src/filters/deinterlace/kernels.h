#pragma once

#include "backend/kernel.h"
#include "engine/format.h"
#include "filters/deinterlace/geometry.h"
#include "filters/deinterlace/options.h"

namespace headrace::deinterlace {

// Its inputs are the previous, current and next frames, its outputs the frames for the earlier and
// the later field, and its parameters a FieldParameters. For mc it is bwdif, which makes the
// drafts.
KernelCode kernel_code(Method method, SampleType type);

// For both fields of a top-first frame in the middle of a sequence.
FieldParameters field_parameters(const StreamFormat& format, const Options& options);

Extent launch_extent(const StreamFormat& format);

// Each runs the best SIMD version for this CPU. kernel_code() gives the arguments.
void bob8(const CpuTask& task);
void bob16(const CpuTask& task);
void yadif8(const CpuTask& task);
void yadif16(const CpuTask& task);
void bwdif8(const CpuTask& task);
void bwdif16(const CpuTask& task);

}  // namespace headrace::deinterlace
