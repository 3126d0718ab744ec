#pragma once

// Arithmetic on a number for each row of a picture.

#include <span>
#include <vector>

namespace headrace::dejitter {

using Rows = std::vector<float>;

constexpr float square(float value) { return value * value; }

// Counted from 0. It is 0 of none, and reorders the values.
float nth_least(std::span<float> values, size_t rank);
// The upper one of an even count.
inline float median(std::span<float> values) { return nth_least(values, values.size() / 2); }
// Of a normal distribution about 0, from the median of these squares.
inline float robust_variance(std::span<float> squares) { return median(squares) / 0.455F; }

// The same of any values about their centre. It is never 0.
float spread_about(Rows values, float centre);

// Sums over the rows of the same field, weighted by a triangle that is 1 in the middle and reaches
// 0 at kTriangleLines of them to either side.
constexpr int kTriangleLines = 8;
Rows local_sums(const Rows& values);
// The same as weighted means. They are 0 where there is no weight.
Rows local_means(const Rows& values, const Rows& weights);

}  // namespace headrace::dejitter
