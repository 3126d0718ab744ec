#pragma once

namespace headrace {

// Evenly spaced places in metres, with both ends.
struct Axis {
  double first = 0;
  double last = 0;
  int count = 1;

  double step() const { return count > 1 ? (last - first) / (count - 1) : 0; }
  double at(int index) const { return first + index * step(); }
};

}  // namespace headrace
