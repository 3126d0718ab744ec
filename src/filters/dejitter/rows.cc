#include "filters/dejitter/rows.h"

#include <algorithm>

namespace headrace::dejitter {

float median(std::span<float> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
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
