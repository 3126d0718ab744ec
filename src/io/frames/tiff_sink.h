#pragma once

#include <memory>

#include "engine/sink.h"
#include "io/frames/array_file.h"
#include "io/output_file.h"

namespace headrace::frames {

// BigTIFF if the frames may pass 4 GB, which they may if their number is unknown.
std::unique_ptr<Sink> make_tiff_sink(std::unique_ptr<OutputFile> file, ArrayFile array);

}  // namespace headrace::frames
