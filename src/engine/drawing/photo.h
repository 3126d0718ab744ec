#pragma once

#include "engine/drawing/canvas.h"
#include "engine/frame.h"

namespace headrace::pictures {

// A still or a video to draw over, upright and opaque.
class Photo {
 public:
  virtual ~Photo() = default;

  // Its width over its height, as it is shown.
  virtual double aspect() const = 0;
  // None for a still.
  virtual std::optional<Rational> rate() const = 0;
  // What it shows at that time, row by row, until the next call. Times must not fall.
  virtual std::span<const Colour> at(Time time, Plane size) = 0;
};

}  // namespace headrace::pictures
