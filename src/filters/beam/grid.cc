#include "filters/beam/grid.h"

#include "filters/beam/windowed_map.h"

namespace headrace::beam {

Grid Grid::with_step(Axis x, Axis y, double z, double step, size_t microphones) {
  // Halves go to the even count.
  const auto count_on = [&](Axis axis) {
    return std::nearbyint((axis.last - axis.first + step) / step);
  };
  check_point_count(count_on(x) * count_on(y), microphones);
  x.count = static_cast<int>(count_on(x));
  y.count = static_cast<int>(count_on(y));
  return {x, y, z};
}

std::vector<Target> Grid::targets() const {
  std::vector<Target> all(shape().samples());
  for (int i = 0; i < std::ssize(all); ++i) all[i] = {place(i)};
  return all;
}

}  // namespace headrace::beam
