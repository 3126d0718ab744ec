#pragma once

#include "engine/array.h"
#include "filters/remap/stage.h"

namespace headrace::remap {

// Adds the stages that multiply each frame by its matrix. Long rows, as in a radial integration,
// would leave a GPU with a few slow items, so they are cut into pieces that a later stage sums.
void add_sparse_product(Stages& stages, const StreamFormat& frames, Plane output_shape,
                        std::vector<SparseMatrix> matrices);

}  // namespace headrace::remap
