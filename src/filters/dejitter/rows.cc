#include "filters/dejitter/rows.h"

#include <algorithm>
#include <utility>

namespace headrace::dejitter {

// Quickselect with no branch on the values, as std::nth_element() mispredicts half of its own.
float nth_least(std::span<float> values, size_t rank) {
  while (!values.empty()) {
    std::swap(values.front(), values[values.size() / 2]);
    const float pivot = values.front();
    values = values.subspan(1);
    size_t below = 0;
    size_t equal = 0;
    for (float& value : values) {
      const float one = value;
      value = std::exchange(values[below], one);
      below += one < pivot ? 1 : 0;
      equal += one == pivot ? 1 : 0;
    }
    if (rank >= below && rank <= below + equal) return pivot;
    values = rank < below ? values.first(below) : values.subspan(below);
    rank -= rank < below ? 0 : below + 1;
  }
  return 0;
}

float spread_about(Rows values, float centre) {
  for (float& value : values) value = square(value - centre);
  return robust_variance(values) + 1e-3F;
}

// Each pair of passes doubles the triangle's width.
Rows local_sums(const Rows& values) {
  constexpr size_t kReach = size_t{2} * (kTriangleLines - 1);
  Rows sums(values.size() + 2 * kReach);
  std::ranges::copy(values, sums.begin() + kReach);
  size_t count = sums.size();
  for (size_t step = 2; step <= kTriangleLines; step *= 2) {
    count -= 2 * step;
    for (size_t y = 0; y < count; ++y)
      sums[y] = (sums[y] + sums[y + 2 * step]) / 2 + sums[y + step];
  }
  sums.resize(count);
  return sums;
}

Rows local_means(const Rows& values, const Rows& weights) {
  Rows products(values.size());
  for (size_t y = 0; y < values.size(); ++y) products[y] = values[y] * weights[y];
  Rows means = local_sums(products);
  const Rows totals = local_sums(weights);
  for (size_t y = 0; y < values.size(); ++y) means[y] /= totals[y] + 1e-6F;
  return means;
}

}  // namespace headrace::dejitter
