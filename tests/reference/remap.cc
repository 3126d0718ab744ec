#include "reference/remap.h"

#include <cmath>

namespace headrace::reference {
namespace {

double b_spline(double x) {
  x = std::abs(x);
  return x < 1 ? 2.0 / 3 - x * x + x * x * x / 2 : x < 2 ? std::pow(2 - x, 3) / 6 : 0;
}

// The weight of a sample at this distance. For cubic, it is the spline through a lone 1.
double weight_at(double distance, remap::Interpolation interpolation) {
  if (interpolation == remap::Interpolation::nearest)
    return distance >= -0.5 && distance < 0.5 ? 1 : 0;
  if (interpolation == remap::Interpolation::bilinear) return std::max(1 - std::abs(distance), 0.0);
  double weight = 0;
  const int near = static_cast<int>(distance);
  for (int k = near - 2; k <= near + 2; ++k)
    weight += std::sqrt(3) * std::pow(std::sqrt(3) - 2, std::abs(k)) * b_spline(distance - k);
  return weight;
}

std::vector<double> weights_along(int length, double coordinate, const remap::Sampling& sampling) {
  std::vector<double> weights(length);
  const int reach = sampling.interpolation == remap::Interpolation::cubic ? 32 : 2;
  for (int at = static_cast<int>(coordinate) - reach; at <= coordinate + reach; ++at) {
    int index = at;
    while (index < 0 || index >= length) {
      if (sampling.border == Border::grid_wrap) {
        index += index < 0 ? length : -length;
      } else {
        index = length == 1 ? 0 : index < 0 ? -index : 2 * (length - 1) - index;
      }
    }
    weights[index] += weight_at(coordinate - at, sampling.interpolation);
  }
  return weights;
}

// With `absent` for each NaN, and for the rest either `present` or their own values.
std::vector<double> replace_nans(std::vector<double> frame, double absent,
                                 std::optional<double> present = {}) {
  for (double& value : frame) value = std::isnan(value) ? absent : present.value_or(value);
  return frame;
}

}  // namespace

double interpolate(const std::vector<double>& frame, Plane shape, double row, double column,
                   const remap::Sampling& sampling) {
  const bool is_inside =
      row >= 0 && row <= shape.rows - 1 && column >= 0 && column <= shape.columns - 1;
  if (sampling.border == Border::constant && !is_inside) return sampling.fill;
  const std::vector<double> down = weights_along(shape.rows, row, sampling);
  const std::vector<double> across = weights_along(shape.columns, column, sampling);
  double sum = 0;
  for (size_t at = 0; at < frame.size(); ++at)
    sum += down[at / shape.columns] * across[at % shape.columns] * frame[at];
  return sum;
}

std::vector<double> multiply(const SparseMatrix& matrix, const std::vector<double>& frame) {
  std::vector<double> result(matrix.rows());
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    for (int at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at)
      result[row] += matrix.entry_values[at] * frame[matrix.entry_columns[at]];
  }
  return result;
}

double interpolate_present(const std::vector<double>& frame, Plane shape, double row, double column,
                           remap::Sampling sampling) {
  const auto remaining = [&] {
    return interpolate(replace_nans(frame, 0, 1), shape, row, column,
                       {sampling.interpolation, sampling.border, 1});
  };
  if (sampling.interpolation == remap::Interpolation::cubic && remaining() < 0.5)
    sampling.interpolation = remap::Interpolation::bilinear;
  return interpolate(replace_nans(frame, 0), shape, row, column, sampling) / remaining();
}

std::vector<double> multiply_present(const SparseMatrix& matrix, const std::vector<double>& frame,
                                     bool averages) {
  std::vector<double> result = multiply(matrix, replace_nans(frame, 0));
  const std::vector<double> remaining = multiply(matrix, replace_nans(frame, 0, 1));
  const std::vector<double> totals = multiply(matrix, replace_nans(frame, 1, 1));
  for (size_t row = 0; row < result.size(); ++row) {
    if (averages) result[row] *= totals[row] / remaining[row];
    if (remaining[row] == 0) result[row] = std::nan("");
  }
  return result;
}

}  // namespace headrace::reference
