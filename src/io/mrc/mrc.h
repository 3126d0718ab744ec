#pragma once

// MRC files, as electron microscopy and crystallography use them.

#include "io/byte_input.h"
#include "io/frames/array_sinks.h"
#include "io/frames/frame_layout.h"

namespace headrace::mrc {

bool is_extension(const std::string& extension);

// By the extension mrc or mrcs, or else by its header, which is left unread: map, st, rec and ali
// are extensions of other formats too.
bool is_file(ByteInput& input);

frames::StoredFrames open(std::unique_ptr<ByteInput> input, const frames::InputOptions& options,
                          const IoContext& context);

std::unique_ptr<Sink> make_sink(std::unique_ptr<OutputFile> file, frames::ArrayFile array);

}  // namespace headrace::mrc
