#pragma once

#include "io/frames/raw_source.h"

namespace headrace::frames {

StoredFrames open_npy(std::unique_ptr<ByteInput> input, const InputOptions& options,
                      const IoContext& context);

}  // namespace headrace::frames
