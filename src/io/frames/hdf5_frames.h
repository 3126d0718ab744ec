#pragma once

#include <memory>

#include "engine/array.h"
#include "engine/sink.h"
#include "io/frames/raw_source.h"
#include "io/output_file.h"

namespace headrace::frames {

constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";

// `input` is the open file, which must be a regular one.
std::unique_ptr<Source> open_hdf5(std::unique_ptr<ByteInput> input, const InputOptions& options,
                                  const IoContext& context);

// A whole dataset of any shape; with no name, the main one. Errors do not name the file.
Array read_hdf5_array(const std::string& path, const std::string& name, bool follows_links);

// One dataset of the shape (frames, rows, columns), with a chunk for each frame.
std::unique_ptr<Sink> make_hdf5_sink(std::unique_ptr<OutputFile> file, const std::string& dataset);

}  // namespace headrace::frames
