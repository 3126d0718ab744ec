#pragma once

#include <string>

#include "engine/array.h"
#include "io/context.h"

namespace headrace::frames {

// An NPY or HDF5 array of any shape, or a TIFF or PNG file's frames: (rows, columns) if it has just
// one.
// With `takes_colours`, an RGB PNG gives all three planes, as a TIFF does.
Array load_table(const std::string& name, const IoContext& context, bool takes_colours = false);

}  // namespace headrace::frames
