#pragma once

#include "filters/beam/acoustics.h"

namespace headrace::beam {

// Evenly spaced places in metres, with both ends.
struct Axis {
  double first = 0;
  double last = 0;
  int count = 1;

  double step() const { return count > 1 ? (last - first) / (count - 1) : 0; }
  double at(int index) const { return first + index * step(); }
};

// Points on a level plane, with a row for each x.
struct Grid {
  // It fits the counts of the two axes to `step` as Acoular does. Throws Error for too many points.
  static Grid with_step(Axis x, Axis y, double z, double step, size_t microphones);

  Plane shape() const { return {y.count, x.count}; }
  Point place(int index) const { return {x.at(index / y.count), y.at(index % y.count), z}; }
  std::vector<Target> targets() const;

  Axis x;
  Axis y;
  double z = 0;
};

}  // namespace headrace::beam
