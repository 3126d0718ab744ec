#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/format.h"

namespace headrace {

inline Rational nearest_standard_rate(double rate) {
  constexpr std::array<Rational, 12> kRates{{{15000, 1001},
                                             {15, 1},
                                             {24000, 1001},
                                             {24, 1},
                                             {25, 1},
                                             {30000, 1001},
                                             {30, 1},
                                             {48, 1},
                                             {50, 1},
                                             {60000, 1001},
                                             {60, 1},
                                             {120000, 1001}}};
  return std::ranges::min(kRates, {}, [&](Rational one) { return std::abs(one.value() - rate); });
}

// The standard rate that `stated` is a rounding of, as 2997/100 is; otherwise `stated` itself.
inline Rational standard_rate(Rational stated) {
  const Rational nearest = nearest_standard_rate(stated.value());
  return std::abs(stated.value() / nearest.value() - 1) < 2e-4 ? nearest : stated;
}

// For a rate that was measured over a few frames. At least one a second.
inline Rational nearest_usual_rate(double measured) {
  const Rational nearest = nearest_standard_rate(measured);
  if (std::abs(measured / nearest.value() - 1) < 0.02) return nearest;
  return {std::max<int64_t>(std::llround(measured), 1), 1};
}

}  // namespace headrace
