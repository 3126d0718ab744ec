#pragma once

#include <vector>

#include "engine/array.h"
#include "filters/arrays/result_options.h"
#include "filters/filter.h"

namespace headrace::remap {

enum class Interpolation { nearest, bilinear, cubic };

struct Sampling {
  Interpolation interpolation = Interpolation::bilinear;
  Border border = Border::constant;
  double fill = 0;
};

// The plans' operators read the first plane of the input's frames.
// Instant n uses table n modulo their number. With no output type, nearest keeps the input's,
// and the rest give reals. Both throw Error for a table that does not fit.

// A map has the shape (2, rows, columns): where in the input, by row and then by column, each
// output value comes from. The results are those of scipy.ndimage.map_coordinates.
Plan by_coordinates(std::vector<Array> maps, const Sampling& sampling, const StreamFormat& input,
                    std::optional<SampleType> output_type,
                    Precision precision = Precision::automatic);

// A matrix has a row for each output value and a column for each input value.
Plan by_weights(std::vector<SparseMatrix> matrices, Plane output_shape, const StreamFormat& input,
                std::optional<SampleType> output_type, Precision precision = Precision::automatic);

}  // namespace headrace::remap
