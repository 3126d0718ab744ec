#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

namespace headrace::test::drawn {

// From 0 to 1, at a place in the first plane and a time in fields.
using Scene = std::function<double(double x, double y, int time)>;

// Waves of all directions, some too fine for one field.
inline double texture(double x, double y) {
  double sum = 0;
  for (int wave = 1; wave <= 12; ++wave) {
    const double pitch = 0.07 * std::pow(1.33, wave);
    sum += std::sin(pitch * (x * std::cos(2.4 * wave) + y * std::sin(2.4 * wave)) + wave * wave);
  }
  return std::clamp(0.5 + sum / 16, 0.0, 1.0);
}

inline Scene pan(double across, double down) {
  return [=](double x, double y, int time) { return texture(x + across * time, y + down * time); };
}

}  // namespace headrace::test::drawn
