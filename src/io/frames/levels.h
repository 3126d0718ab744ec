#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "base/notices.h"
#include "engine/format.h"

namespace headrace::frames {

// The values that are shown as black and as white.
struct Levels {
  double black = 0;
  double white = 255;
};

void note_levels(Levels levels, Notices& notices);

// Those of bytes, and of arrays that were worked out from 8-bit video.
std::optional<Levels> implied_levels(SampleType type, const std::optional<VideoFormat>& original,
                                     Notices& notices);

// Chooses levels from the first frames.
class LevelFinder {
 public:
  // A result that uses past frames is often flat at first, so it takes several.
  static size_t frames_wanted(size_t frame_bytes);

  // It will be given so many values in all.
  explicit LevelFinder(size_t count) : step_((count / kMaxSamples) | 1) {}

  template <class Value>
  void add(std::span<const Value> values) {
    for (size_t at = 0; at < values.size(); at += step_) {
      if (std::isfinite(values[at])) samples_.push_back(values[at]);
    }
  }
  Levels levels();

 private:
  static constexpr size_t kMaxSamples = 1 << 20;

  size_t step_;
  std::vector<double> samples_;
};

}  // namespace headrace::frames
