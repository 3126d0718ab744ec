#include "filters/remap/axis.h"

#include <algorithm>
#include <cmath>

namespace headrace::remap {
namespace {

int64_t modulo(int64_t value, int64_t period) { return (value % period + period) % period; }

double modulo(double value, double period) {
  const double rest = std::fmod(value, period);
  return rest < 0 ? rest + period : rest;
}

// Brings a coordinate to the frame, or to within a few samples of it.
std::optional<double> fold(double coordinate, int length, Border border) {
  const double last = length - 1;
  if (coordinate >= 0 && coordinate <= last) return coordinate;
  if (std::isnan(coordinate) || border == Border::constant) return std::nullopt;
  if (border == Border::nearest || border == Border::grid_constant)
    return std::clamp(coordinate, -4.0, last + 4);
  if (std::isinf(coordinate)) return std::nullopt;
  if (length == 1) return 0;
  if (border == Border::grid_wrap) return modulo(coordinate, static_cast<double>(length));
  if (border == Border::wrap) {
    const double folded = modulo(coordinate, last);
    return folded == 0 && coordinate < 0 ? last : folded;
  }
  // The mirrors stand on the outermost samples, or half a sample beyond them.
  const double beyond = border == Border::reflect ? 0.5 : 0;
  const double span = last + 2 * beyond;
  const double phase = std::fmod(std::abs(coordinate + beyond), 2 * span);
  // SciPy leaves these unfolded, which decides where nearest sends an exact half.
  if (border == Border::mirror && coordinate > 0 && phase < length) return phase;
  return std::min(phase, 2 * span - phase) - beyond;
}

}  // namespace

int sample_at(int64_t index, int length, Border border) {
  if (index >= 0 && index < length) return static_cast<int>(index);
  if (border == Border::grid_constant) return -1;
  if (border == Border::nearest || length == 1) return index < 0 ? 0 : length - 1;
  if (border == Border::grid_wrap) return static_cast<int>(modulo(index, int64_t{length}));
  const int64_t repeats = border == Border::reflect ? 1 : 0;
  const int64_t period = 2 * (length - 1 + repeats);
  const int64_t phase = modulo(index, period);
  return static_cast<int>(std::min(phase, period - repeats - phase));
}

int spline_padding(const Sampling& sampling) {
  const bool is_padded =
      sampling.border == Border::nearest || sampling.border == Border::grid_constant;
  return sampling.interpolation == Interpolation::cubic && is_padded ? 12 : 0;
}

int tap_count(Interpolation interpolation) { return 1 << static_cast<int>(interpolation); }

std::optional<AxisTaps> taps_at(double coordinate, int length, const Sampling& sampling) {
  const std::optional<double> place =
      fold(coordinate + spline_padding(sampling), length, sampling.border);
  if (!place) return std::nullopt;
  const int count = tap_count(sampling.interpolation);
  const double whole = std::floor(count == 1 ? *place + 0.5 : *place);
  AxisTaps taps{.fraction = count == 1 ? 0 : *place - whole};
  for (int i = 0; i < count; ++i) {
    taps.samples.at(i) =
        sample_at(static_cast<int64_t>(whole) - count / 4 + i, length, sampling.border);
  }
  if (std::all_of(taps.samples.begin(), taps.samples.end(), [](int index) { return index < 0; }))
    return std::nullopt;
  return taps;
}

}  // namespace headrace::remap
