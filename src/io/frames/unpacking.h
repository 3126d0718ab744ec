#pragma once

#include "io/context.h"
#include "io/frames/frame_layout.h"

namespace headrace::frames {

// The planes as jobs take them: one channel each, and float64 in place of 64-bit integers.
std::unique_ptr<Source> unpack(StoredFrames stored, const std::string& name,
                               const IoContext& context);

}  // namespace headrace::frames
