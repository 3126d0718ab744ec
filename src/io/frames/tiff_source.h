#pragma once

#include "io/frames/raw_source.h"

namespace headrace::frames {

bool is_tiff(std::string_view first_bytes);

// `input` is the open file, which must be a regular one.
StoredFrames open_tiff(std::unique_ptr<ByteInput> input, const InputOptions& options,
                       const IoContext& context);

}  // namespace headrace::frames
