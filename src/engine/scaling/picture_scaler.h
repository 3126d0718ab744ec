#pragma once

#include "base/arithmetic.h"
#include "base/box.h"
#include "engine/compute.h"
#include "engine/format.h"

namespace headrace {

#include "engine/scaling/scaling.h"

// A part of a picture, with one pixel for each square of `step` by `step`.
struct Crop {
  Box box;
  int step = 1;

  Plane size() const { return {divide_up(box.width, step), divide_up(box.height, step)}; }
  size_t bytes() const { return 4 * size().samples(); }
};

// Makes small copies of pictures on the device, to be looked at.
class PictureScaler {
 public:
  explicit PictureScaler(Compute& compute);

  // Of video: a byte each of red, green, blue and 255.
  void to_colours(const StreamFormat& format, Address picture, Crop crop, Address to) const;
  // Of the first plane, as f32.
  void to_values(const StreamFormat& format, Address picture, Crop crop, Address to) const;

 private:
  Compute& compute_;
  Kernel& colours_;
  Kernel& values_;
};

}  // namespace headrace
