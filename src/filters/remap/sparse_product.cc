#include "filters/remap/stage.h"

#include <algorithm>
#include <limits>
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

// Each row's one weight, if that is all it has, as in a plain mean of each ring. The weights would
// be most of what the product reads.
std::optional<std::vector<double>> row_weights(const SparseMatrix& matrix) {
  std::vector<double> weights;
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    const auto first = matrix.entry_values.begin() + matrix.row_starts[row];
    const auto end = matrix.entry_values.begin() + matrix.row_starts[row + 1];
    if (std::adjacent_find(first, end, std::not_equal_to()) != end) return std::nullopt;
    weights.push_back(first != end ? *first : 0);
  }
  return weights;
}

// Reads samples of any type, or an earlier stage's pairs, and leaves out gaps.
class SampleProduct final : public Stage {
 public:
  // `totals` are as in scaled_to_total(), for the last stage of a product with gaps.
  SampleProduct(const StreamFormat& from, const StreamFormat& to, bool takes_pairs,
                std::vector<SparseMatrix> matrices, std::vector<std::vector<double>> totals)
      : Stage(from, to, matrices.size(), to.sample_type),
        type_(takes_pairs ? int{kPairs} : static_cast<int>(from.sample_type)),
        matrices_(std::move(matrices)),
        totals_(std::move(totals)) {}

 private:
  struct Table {
    Address row_starts;
    Address columns;
    Address weights;
    Address totals;
    bool has_row_weights;
  };

  void set_up(Compute& compute) override {
    // There are few tiles of long rows, and each is worth a thread.
    const SparseMatrix& first = matrices_.front();
    const int64_t row_length = 1 + std::ssize(first.entry_values) / first.rows();
    kernel_ = &load(Step::multiply_samples, compute, static_cast<double>(row_length));
    tables_.clear();
    for (size_t i = 0; i < matrices_.size(); ++i) {
      const SparseMatrix& matrix = matrices_[i];
      const std::optional<std::vector<double>> weights = row_weights(matrix);
      tables_.push_back(
          {compute.store(matrix.row_starts), compute.store(matrix.entry_columns),
           compute.store_as(real_, weights ? *weights : matrix.entry_values),
           compute.store_as(real_, totals_.empty() ? std::vector<double>() : totals_[i]),
           weights.has_value()});
    }
  }

  void run(Address from, Address to, Strides strides, size_t index, Compute& compute) override {
    const Table& table = tables_[index];
    strides.count = static_cast<int>(matrices_[index].rows());
    compute.launch(*kernel_, tiles_of(strides.count),
                   {from, table.row_starts, table.columns, table.weights, table.totals}, {to},
                   ProductParameters{strides, type_, from_.has_gaps ? 1 : 0,
                                     totals_.empty() ? 0 : 1, table.has_row_weights ? 1 : 0});
  }

  int type_;
  std::vector<SparseMatrix> matrices_;
  std::vector<std::vector<double>> totals_;
  Kernel* kernel_ = nullptr;
  std::vector<Table> tables_;
};

double total_of(const SparseMatrix& matrix, int64_t row) {
  const auto values = matrix.entry_values.begin();
  return std::accumulate(values + matrix.row_starts[row], values + matrix.row_starts[row + 1], 0.0);
}

// As in scaled_to_total().
std::vector<double> totals_to_keep(const SparseMatrix& matrix) {
  std::vector<double> totals(matrix.rows());
  if (!averages(matrix)) return totals;
  for (int64_t row = 0; row < matrix.rows(); ++row) totals[row] = total_of(matrix, row);
  return totals;
}

// Folds the mask into the matrix. A row with nothing left gets a weight of NaN.
SparseMatrix without_masked(const SparseMatrix& matrix, const std::vector<double>& totals,
                            const Mask& mask) {
  SparseMatrix rest{.columns = matrix.columns};
  rest.entry_columns.reserve(matrix.entry_columns.size());
  rest.entry_values.reserve(matrix.entry_values.size());
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    for (int32_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      if (mask[matrix.entry_columns[at]] != 0) continue;
      rest.entry_columns.push_back(matrix.entry_columns[at]);
      rest.entry_values.push_back(matrix.entry_values[at]);
    }
    if (std::ssize(rest.entry_values) == rest.row_starts.back()) {
      rest.entry_columns.push_back(0);
      rest.entry_values.push_back(std::numeric_limits<double>::quiet_NaN());
    }
    rest.row_starts.push_back(static_cast<int32_t>(rest.entry_values.size()));
    if (totals[row] == 0) continue;
    const double scale = totals[row] / total_of(rest, row);
    for (double& weight : std::span(rest.entry_values).subspan(rest.row_starts[row]))
      weight *= scale;
  }
  return rest;
}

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

// Puts the segments in the order of their first values, so that a frame is read band by band and
// not ring by ring, and neighbours share cache lines. Each sum keeps its order, and so its bits.
void sort_segments(SparseMatrix& segments, SparseMatrix& sums, int pitch) {
  constexpr int kRowsInBand = 16;
  std::vector<int32_t> order = sums.entry_columns;
  std::ranges::stable_sort(order, {}, [&](int32_t segment) {
    const int32_t first = segments.entry_columns[segments.row_starts[segment]];
    return std::pair(first / pitch / kRowsInBand, first % pitch);
  });
  SparseMatrix sorted{.columns = segments.columns};
  sorted.entry_columns.reserve(segments.entry_columns.size());
  sorted.entry_values.reserve(segments.entry_values.size());
  for (const int32_t segment : order) {
    sums.entry_columns[segment] = static_cast<int32_t>(sorted.rows());
    const auto append = [&](auto& to, const auto& from) {
      to.insert(to.end(), from.begin() + segments.row_starts[segment],
                from.begin() + segments.row_starts[segment + 1]);
    };
    append(sorted.entry_columns, segments.entry_columns);
    append(sorted.entry_values, segments.entry_values);
    sorted.row_starts.push_back(static_cast<int32_t>(sorted.entry_values.size()));
  }
  segments = std::move(sorted);
}

}  // namespace

bool averages(const SparseMatrix& matrix) {
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    if (!(total_of(matrix, row) < 2)) return false;
  }
  return std::ranges::none_of(matrix.entry_values, [](double weight) { return weight < 0; });
}

// An integration reads each sample only a few times, so a frame of reals would not pay.
bool reads_samples(const SparseMatrix& matrix, const StreamFormat& frames) {
  return frames.has_gaps ||
         (has_long_rows(matrix) && std::ssize(matrix.entry_values) <= 6 * matrix.columns);
}

void add_sparse_product(Stages& stages, const StreamFormat& frames, Plane output_shape,
                        SampleType real, std::vector<SparseMatrix> matrices, const Mask& mask) {
  bool takes_samples = reads_samples(matrices.front(), frames);
  std::vector<std::vector<double>> totals;
  for (SparseMatrix& matrix : matrices) {
    if (frames.has_gaps || !mask.empty()) totals.push_back(totals_to_keep(matrix));
    if (!mask.empty()) matrix = without_masked(matrix, totals.back(), mask);
  }
  StreamFormat from = frames;
  const auto add_stage = [&](Plane shape, std::vector<SparseMatrix> own,
                             std::vector<std::vector<double>> own_totals) {
    const StreamFormat to = make_array_format(real, shape);
    if (takes_samples || frames.has_gaps) {
      stages.push_back(std::make_unique<SampleProduct>(from, to, !takes_samples, std::move(own),
                                                       std::move(own_totals)));
    } else {
      stages.push_back(std::make_unique<SparseProduct>(from, to, std::move(own)));
    }
    from.planes = to.planes;
    from.sample_type = real;
    takes_samples = false;
  };
  while (std::any_of(matrices.begin(), matrices.end(), has_long_rows)) {
    std::vector<SparseMatrix> sums;
    int64_t segments = 0;
    for (SparseMatrix& matrix : matrices) {
      sums.push_back(cut_rows(matrix));
      if (takes_samples) sort_segments(matrix, sums.back(), frames.planes.front().columns);
      segments = std::max(segments, matrix.rows());
    }
    for (SparseMatrix& matrix : matrices)
      matrix.row_starts.resize(segments + 1, int32_t{matrix.row_starts.back()});
    add_stage({static_cast<int>(segments) * (frames.has_gaps ? 2 : 1), 1},
              std::exchange(matrices, std::move(sums)), {});
  }
  add_stage(output_shape, std::move(matrices), std::move(totals));
}

}  // namespace headrace::remap
