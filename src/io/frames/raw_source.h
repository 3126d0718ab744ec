#pragma once

#include <memory>

#include "io/byte_input.h"
#include "io/context.h"
#include "io/frames/frame_layout.h"

namespace headrace::frames {

// Frames that lie one after another from the input's position. `layout` has a shape and a type.
// Without a `declared` count, a file must hold a whole number of them, or at least `max_frames`.
std::unique_ptr<Source> open_raw(std::unique_ptr<ByteInput> input, const InputOptions& layout,
                                 std::optional<int64_t> declared, const IoContext& context);

}  // namespace headrace::frames
