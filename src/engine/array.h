#pragma once

// Tables that a job loads whole.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"
#include "engine/sample_type.h"

namespace headrace {

constexpr int64_t kMaxTableValues = int64_t{1} << 29;

// As NumPy prints it.
inline std::string shape_text(const std::vector<int64_t>& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

// Throws Error past the limit.
inline size_t checked_table_size(const std::vector<int64_t>& shape) {
  double size = 1;
  for (const int64_t length : shape) size *= static_cast<double>(length);
  if (!(size >= 0 && size <= kMaxTableValues)) {
    throw Error("has the shape {}, and a table holds at most {} values", shape_text(shape),
                kMaxTableValues);
  }
  return static_cast<size_t>(size);
}

struct Array {
  std::string name;  // for messages
  std::vector<int64_t> shape;
  std::vector<double> values;  // the last index runs fastest
  // The floating-point type that holds the values as they were stored.
  SampleType precision = SampleType::f64;
};

// Compressed by rows: row r has the entries from row_starts[r] to row_starts[r + 1].
struct SparseMatrix {
  std::string name;  // for messages
  int64_t columns = 0;
  std::vector<int32_t> row_starts{0};
  std::vector<int32_t> entry_columns;
  std::vector<double> entry_values;

  int64_t rows() const { return static_cast<int64_t>(row_starts.size()) - 1; }
};

}  // namespace headrace
