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

// A byte for each input value, 1 if it is left out. Empty if none is.
using Mask = std::vector<uint8_t>;

// The plans' operators read the first plane of the input's frames.
// Instant n uses table n modulo their number. With no output type, nearest keeps the input's,
// and the rest give reals. Both throw Error for a table that does not fit.
// Masked values and the input's gaps are left out, as docs/remap.md says.

// A map has the shape (2, rows, columns): where in the input, by row and then by column, each
// output value comes from. The results are those of scipy.ndimage.map_coordinates.
Plan by_coordinates(std::vector<Array> maps, const Sampling& sampling, const StreamFormat& input,
                    std::optional<SampleType> output_type,
                    Precision precision = Precision::automatic, const Mask& mask = {});

// A matrix has a row for each output value and a column for each input value.
Plan by_weights(std::vector<SparseMatrix> matrices, Plane output_shape, const StreamFormat& input,
                std::optional<SampleType> output_type, Precision precision = Precision::automatic,
                const Mask& mask = {});

// Whether nearest can give values of the input's own type.
bool keeps_values(const Sampling& sampling, const StreamFormat& input, const Mask& mask);

// Whether the weights that remain of a row are scaled up to its total. A matrix that does not
// average has a negative weight, or a row that totals 2 or more.
bool averages(const SparseMatrix& matrix);

}  // namespace headrace::remap
