#pragma once

#include <span>
#include <string>

#include "engine/array.h"

namespace headrace::frames {

// A matrix in any of the formats that scipy.sparse.save_npz writes. Entries of zero are dropped.
SparseMatrix load_sparse_matrix(const std::string& path);

// The same from the three arrays of CSR. `columns` and `values` have `row_starts.back()` entries.
SparseMatrix make_sparse_matrix(int64_t width, std::span<const int32_t> row_starts,
                                std::span<const int32_t> columns, std::span<const double> values);

}  // namespace headrace::frames
