#include "filters/crop/no_signal.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace headrace::pictures {

template <class Sample>
bool is_featureless(const Sample* samples, Plane size, double unit) {
  constexpr int kBlock = 8;
  // Lines this far apart share no noise, even after deinterlacing.
  constexpr int kApart = 4;
  const int left = size.columns / 25;
  const int top = size.rows / 25;
  std::vector<double> means;
  double squares = 0;
  double products = 0;
  for (int y = top; y + kBlock <= size.rows - top; y += kBlock) {
    for (int x = left; x + kBlock <= size.columns - left; x += kBlock) {
      int64_t sum = 0;
      int64_t square = 0;
      int64_t product = 0;
      for (int row = y; row < y + kApart; ++row) {
        const Sample* upper = samples + row * size.columns + x;
        for (int i = 0; i < kBlock; ++i) {
          const int64_t a = upper[i];
          const int64_t b = upper[i + kApart * size.columns];
          sum += a + b;
          square += a * a + b * b;
          product += 2 * a * b;
        }
      }
      means.push_back(static_cast<double>(sum) / (kBlock * kBlock));
      squares += static_cast<double>(square) / (kBlock * kBlock);
      products += static_cast<double>(product) / (kBlock * kBlock);
    }
  }
  if (means.empty()) return false;
  const auto count = static_cast<double>(means.size());
  double mean = 0;
  for (const double one : means) mean += one / count;
  const double variance = squares / count - mean * mean;
  const double shared = products / count - mean * mean;
  if (shared > 0.2 * variance + unit * unit) return false;
  // A few words on a plain or noisy ground hardly show in those sums.
  std::ranges::sort(means);
  const double quartile_range = means[3 * means.size() / 4] - means[means.size() / 4];
  return std::max(means.back() - mean, mean - means.front()) <= 5 * quartile_range + 3 * unit;
}

template bool is_featureless(const uint8_t*, Plane, double);
template bool is_featureless(const uint16_t*, Plane, double);

}  // namespace headrace::pictures
