#include "filters/common/weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "filters/common/picture_operator.h"

namespace headrace::pictures {
namespace {

int radius_of(Interpolation kernel) {
  constexpr std::array kRadii{3, 2, 4, 3, 2, 1, 0};
  return kRadii.at(static_cast<size_t>(kernel));
}

// Dersch's kernels: the natural cubic spline through 2 * radius samples, in its middle interval.
double spline_weight(int radius, double distance) {
  const int count = 2 * radius;
  const int sample = radius - 1 - static_cast<int>(distance);
  const auto value = [&](int i) { return i == sample ? 1.0 : 0.0; };
  // The second derivatives, by Thomas's algorithm.
  std::array<double, 8> factors{};
  std::array<double, 8> bends{};
  for (int i = 1; i < count - 1; ++i) {
    factors[i] = 1 / (4 - factors[i - 1]);
    bends[i] = (6 * (value(i - 1) - 2 * value(i) + value(i + 1)) - bends[i - 1]) * factors[i];
  }
  for (int i = count - 2; i > 0; --i) bends[i] -= factors[i] * bends[i + 1];
  const auto part = [&](int i, double t) { return value(i) * t + bends[i] * (t * t - 1) * t / 6; };
  const double along = distance - std::floor(distance);
  return part(radius - 1, 1 - along) + part(radius, along);
}

double weight_at(Interpolation kernel, double x) {
  const auto sinc = [](double t) {
    return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t);
  };
  if (x >= radius_of(kernel)) return 0;
  switch (kernel) {
    case Interpolation::bilinear: return 1 - x;
    case Interpolation::lanczos: return sinc(x) * sinc(x / 3);
    case Interpolation::bicubic:  // Catmull-Rom
      return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
    default: return spline_weight(radius_of(kernel), x);
  }
}

Weights weights_at(Interpolation kernel, double place, double stretch, int samples) {
  const auto mirrored = [&](int i) {
    return std::clamp(i < 0 ? -1 - i : i >= samples ? 2 * samples - 1 - i : i, 0, samples - 1);
  };
  if (kernel == Interpolation::nearest) {
    constexpr double kTieBreak = 1e-9;
    return {mirrored(static_cast<int>(std::floor(place + 0.5 + kTieBreak))), {1 << kWeightBits}};
  }
  const auto low = static_cast<int>(std::floor(place - radius_of(kernel) * stretch));
  const auto high = static_cast<int>(std::ceil(place + radius_of(kernel) * stretch));
  Weights weights{std::max(std::min(low, mirrored(high)), 0)};
  const int last = std::min(std::max(high, mirrored(low)), samples - 1);
  std::vector<double> exact(last + 1 - weights.first);
  for (int i = low; i <= high; ++i)
    exact[mirrored(i) - weights.first] += weight_at(kernel, std::abs(i - place) / stretch);
  // Rounding the running sum keeps the total exact.
  std::partial_sum(exact.begin(), exact.end(), exact.begin());
  int given = 0;
  for (const double sum : exact) {
    const auto due = static_cast<int>(std::lround(sum / exact.back() * (1 << kWeightBits)));
    if (due == 0 && weights.values.empty()) {
      ++weights.first;
    } else {
      weights.values.push_back(due - given);
    }
    given = due;
  }
  while (weights.values.back() == 0) weights.values.pop_back();
  return weights;
}

}  // namespace

void declare_kernel(OptionTable& options, Interpolation& kernel, const std::string& help) {
  using enum Interpolation;
  options.choice("kernel", kernel,
                 {{"spline36", spline36},
                  {"spline16", spline16},
                  {"spline64", spline64},
                  {"lanczos", lanczos},
                  {"bicubic", bicubic},
                  {"bilinear", bilinear},
                  {"nearest", nearest}},
                 help);
}

std::vector<Weights> make_weights(Interpolation kernel, const Sampling& sampling) {
  std::vector<Weights> all(sampling.to);
  for (int i = 0; i < sampling.to; ++i) {
    all[i] = weights_at(kernel, sampling.start + i * sampling.step, std::max(sampling.step, 1.0),
                        sampling.from);
  }
  return all;
}

}  // namespace headrace::pictures
