#include "filters/remap/stage.h"

#include <algorithm>
#include <numeric>

#include "filters/remap/fetch_plan.h"

namespace headrace::remap {
namespace {

constexpr int32_t kMaxSegment = 64;

class SparseProduct final : public Stage {
 public:
  SparseProduct(const StreamFormat& from, const StreamFormat& to,
                std::vector<SparseMatrix> matrices)
      : Stage(from, to, matrices.size()), matrices_(std::move(matrices)) {}

 private:
  struct Table {
    Address row_starts;
    Address columns;
    Address weights;
    Address fetch_plan;
  };

  void set_up(Compute& compute) override {
    kernel_ = &load(Step::multiply, compute);
    tables_.clear();
    for (const SparseMatrix& matrix : matrices_) {
      tables_.push_back({compute.store(matrix.row_starts), compute.store(matrix.entry_columns),
                         compute.store_as(real_, matrix.entry_values),
                         compute.store(plan_fetches(matrix))});
    }
  }

  std::vector<int32_t> plan_fetches(const SparseMatrix& matrix) const {
    FetchPlan plan(real_);
    for (int64_t row = 0; row < matrix.rows(); row += kTileValues) {
      const int32_t end = matrix.row_starts[std::min<int64_t>(row + kTileValues, matrix.rows())];
      for (int32_t at = matrix.row_starts[row]; at < end; ++at) plan.read(matrix.entry_columns[at]);
      plan.end_tile();
    }
    return plan.table();
  }

  void run(Address from, Address to, Strides strides, size_t index, Compute& compute) override {
    const Table& table = tables_[index];
    compute.launch(*kernel_, tiles_of(strides.count),
                   {from, table.row_starts, table.columns, table.weights, table.fetch_plan}, {to},
                   strides);
  }

  std::vector<SparseMatrix> matrices_;
  Kernel* kernel_ = nullptr;
  std::vector<Table> tables_;
};

bool has_long_rows(const SparseMatrix& matrix) {
  const auto is_long = [](int32_t start, int32_t end) { return end - start > 2 * kMaxSegment; };
  return std::adjacent_find(matrix.row_starts.begin(), matrix.row_starts.end(), is_long) !=
         matrix.row_starts.end();
}

// Makes each segment a row of its own, and gives the matrix that sums them.
SparseMatrix cut_rows(SparseMatrix& matrix) {
  SparseMatrix sums;
  std::vector<int32_t> piece_starts;
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    for (int32_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; at += kMaxSegment)
      piece_starts.push_back(at);
    sums.row_starts.push_back(static_cast<int32_t>(piece_starts.size()));
  }
  sums.entry_values.assign(piece_starts.size(), 1);
  sums.entry_columns.resize(piece_starts.size());
  std::iota(sums.entry_columns.begin(), sums.entry_columns.end(), 0);
  piece_starts.push_back(matrix.row_starts.back());
  matrix.row_starts = std::move(piece_starts);
  return sums;
}

}  // namespace

void add_sparse_product(Stages& stages, const StreamFormat& frames, Plane output_shape,
                        std::vector<SparseMatrix> matrices) {
  StreamFormat from = frames;
  while (std::any_of(matrices.begin(), matrices.end(), has_long_rows)) {
    std::vector<SparseMatrix> sums;
    int64_t segments = 0;
    for (SparseMatrix& matrix : matrices) {
      sums.push_back(cut_rows(matrix));
      segments = std::max(segments, matrix.rows());
    }
    for (SparseMatrix& matrix : matrices)
      matrix.row_starts.resize(segments + 1, int32_t{matrix.row_starts.back()});
    const StreamFormat to = make_array_format(from.sample_type, {static_cast<int>(segments), 1});
    stages.push_back(
        std::make_unique<SparseProduct>(from, to, std::exchange(matrices, std::move(sums))));
    from.planes = to.planes;
  }
  stages.push_back(std::make_unique<SparseProduct>(
      from, make_array_format(from.sample_type, output_shape), std::move(matrices)));
}

}  // namespace headrace::remap
