#pragma once

namespace headrace {

// What lies outside a frame, by the names of scipy.ndimage. For the samples a b c d:
enum class Border {
  constant,       // the fill value, from just past the outermost samples
  grid_constant,  // k k | a b c d | k k, interpolated like any other samples
  nearest,        // a a | a b c d | d d
  reflect,        // b a | a b c d | d c
  mirror,         // c b | a b c d | c b
  wrap,           // as grid_wrap for whole indices; for coordinates, d and a are one point
  grid_wrap,      // c d | a b c d | a b
};

}  // namespace headrace
