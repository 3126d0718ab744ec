#pragma once

// Zarr arrays of versions 2 and 3, in folders.

#include "io/frames/array_sinks.h"
#include "io/frames/frame_layout.h"

namespace headrace::zarr {

// Whether it is the folder of an array or a group.
bool is_store(const std::string& path);

// Of a group, the array is `options.dataset`, or else its main one.
frames::StoredFrames open(const std::string& path, const frames::InputOptions& options,
                          const IoContext& context);

// For fuzzing: an array of up to `max_bytes`, from its .zarray or zarr.json. Each key that ends in
// 0 holds `chunk`, which must outlive the source, and the others are missing.
frames::StoredFrames open_in_memory(std::string_view metadata, std::string_view chunk,
                                    size_t max_bytes, const IoContext& context);

// With a dataset's name, it adds that array to a group, and in the group's version if it exists.
std::unique_ptr<Sink> make_sink(const DatasetName& name, int version, const OutputPolicy& policy,
                                frames::ArrayFile array);

}  // namespace headrace::zarr
