#pragma once

// Readers of array files, by format.

#include <memory>

#include "engine/array.h"
#include "io/byte_input.h"
#include "io/context.h"
#include "io/frames/frame_layout.h"

namespace headrace::frames {

// Frames that lie one after another from the input's position. `layout` has a shape and a type.
// Without a `declared` count, a file must hold a whole number of them, or at least `max_frames`.
std::unique_ptr<Source> open_raw(std::unique_ptr<ByteInput> input, const InputOptions& layout,
                                 std::optional<int64_t> declared, const IoContext& context);

StoredFrames open_npy(std::unique_ptr<ByteInput> input, const InputOptions& options,
                      const IoContext& context);

bool is_tiff(std::string_view first_bytes);

// `input` is the open file, which must be a regular one.
StoredFrames open_tiff(std::unique_ptr<ByteInput> input, const InputOptions& options,
                       const IoContext& context);

constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";

// `input` is the open file, which must be a regular one.
StoredFrames open_hdf5(std::unique_ptr<ByteInput> input, const InputOptions& options,
                       const IoContext& context);

// A whole dataset of any shape; with no name, the main one. Errors do not name the file.
Array read_hdf5_array(const std::string& path, const std::string& name, bool follows_links);

// The planes as jobs take them: one channel each, and float64 in place of 64-bit integers.
std::unique_ptr<Source> unpack(StoredFrames stored, const std::string& name,
                               const IoContext& context);

}  // namespace headrace::frames
