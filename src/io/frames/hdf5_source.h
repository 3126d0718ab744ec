#pragma once

#include "engine/array.h"
#include "io/frames/raw_source.h"

namespace headrace::frames {

constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";

// `input` is the open file, which must be a regular one.
StoredFrames open_hdf5(std::unique_ptr<ByteInput> input, const InputOptions& options,
                       const IoContext& context);

// A whole dataset of any shape; with no name, the main one. Errors do not name the file.
Array read_hdf5_array(const std::string& path, const std::string& name, bool follows_links);

}  // namespace headrace::frames
