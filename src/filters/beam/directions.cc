#include "filters/beam/directions.h"

#include <algorithm>

#include "base/error.h"

namespace headrace::beam {
namespace {

// Of the two ways along a line, the one that is more towards +z, or else +y, or else +x.
Point upward(Point way) {
  constexpr double kLevel = 0.01;
  const double lead = std::abs(way.z) > kLevel ? way.z : std::abs(way.y) > kLevel ? way.y : way.x;
  return way * (lead < 0 ? -1 : 1);
}

// What is left of `point` at right angles to a unit vector.
Point across(Point point, Point way) { return point - way * point.dot(way); }

// Where the parabola through three values peaks, in steps from the middle one.
double vertex(double before, double middle, double after) {
  const double bend = 2 * middle - before - after;
  return bend > 0 ? std::clamp((after - before) / (2 * bend), -0.5, 0.5) : 0;
}

}  // namespace

Directions::Directions(const Microphones& microphones, double hertz, std::optional<double> step) {
  find_axes(microphones.places);
  const double beam_width = microphones.speed_of_sound / hertz / (2 * radius_) / kDegree;
  const double degrees = step.value_or(std::clamp(beam_width / 2, 1.0, 3.0));
  const auto quarter = static_cast<int>(std::ceil(90 / degrees - 1e-9));
  ring_step_ = 90 * kDegree / quarter;
  shape_ = {layout_ == Layout::line ? 1 : 4 * quarter,
            (layout_ == Layout::flat ? 1 : 2) * quarter + 1};
}

void Directions::find_axes(const std::vector<Point>& places) {
  Point centre;
  for (const Point& place : places)
    centre = centre + place * (1 / static_cast<double>(places.size()));
  const auto farthest = [&](const auto& part_of) {
    Point most;
    for (const Point& place : places) {
      if (const Point part = part_of(place - centre); part.length() > most.length()) most = part;
    }
    return most;
  };
  const Point longest = farthest([](Point offset) { return offset; });
  radius_ = longest.length();
  if (radius_ < 1e-6)
    throw Error("the microphones are all in one place, and cannot tell a direction");
  // Less depth than this is the error of a drawing, and tells nothing.
  const double min_depth = 0.02 * radius_;
  const Point along = longest.unit();
  const Point widest = farthest([&](Point offset) { return across(offset, along); });
  if (widest.length() < min_depth) {
    layout_ = Layout::line;
    axis_ = upward(along);
    side_ = std::abs(axis_.z) > 0.99 ? across({1, 0, 0}, axis_).unit()
                                     : upward(Point{0, 0, 1}.cross(axis_).unit());
    return;
  }
  const Point normal = along.cross(widest).unit();
  if (farthest([&](Point offset) { return normal * offset.dot(normal); }).length() < min_depth) {
    layout_ = Layout::flat;
    axis_ = upward(normal);
    side_ = across(std::abs(axis_.x) < 0.9 ? Point{1, 0, 0} : Point{0, 1, 0}, axis_).unit();
  }
}

Point Directions::direction_at(double ring, double column) const {
  const double tilt = ring * ring_step_;
  const double turn = column * ring_step_;
  return axis_ * std::cos(tilt) +
         (side_ * std::cos(turn) + axis_.cross(side_) * std::sin(turn)) * std::sin(tilt);
}

std::vector<Target> Directions::targets() const {
  std::vector<Target> targets;
  for (int ring = 0; ring < shape_.rows; ++ring) {
    for (int column = 0; column < shape_.columns; ++column)
      targets.push_back({direction_at(ring, column), true});
  }
  return targets;
}

size_t Directions::index_of(int ring, int column) const {
  const int last = shape_.rows - 1;
  if (ring < 0 || ring > last) {
    if (is_pole(std::clamp(ring, 0, last))) column += shape_.columns / 2;
    ring = ring < 0 ? -ring : 2 * last - ring;
  }
  return static_cast<size_t>(ring) * shape_.columns + (column + shape_.columns) % shape_.columns;
}

bool Directions::is_peak(std::span<const float> map, int ring, int column) const {
  if (is_pole(ring) && column > 0) return false;
  const size_t own = index_of(ring, column);
  const int reach = is_pole(ring) ? shape_.columns / 2 : 1;
  for (int rings = -1; rings <= 1; ++rings) {
    if (rings == 0 && is_pole(ring)) continue;
    for (int columns = -reach; columns <= reach; ++columns) {
      const size_t other = index_of(ring + rings, column + columns);
      if (map[other] > map[own] || (map[other] == map[own] && other < own)) return false;
    }
  }
  return true;
}

std::vector<Bearing> Directions::find_peaks(std::span<const float> map, size_t count,
                                            bool is_reciprocal) const {
  std::vector<Bearing> peaks;
  for (int ring = 0; ring < shape_.rows; ++ring) {
    for (int column = 0; column < shape_.columns; ++column) {
      const double power = map[index_of(ring, column)];
      if (!(power > 0) || !is_peak(map, ring, column)) continue;
      const auto shift = [&](int at, int rings, int columns) {
        const auto height = [&](int way) {
          const double value = map[index_of(ring + way * rings, at + way * columns)];
          return is_reciprocal ? -1 / value : value;
        };
        return vertex(height(-1), height(0), height(1));
      };
      Point direction = direction_at(ring + shift(column, 1, 0), column + shift(column, 0, 1));
      if (is_pole(ring)) {
        // Two meridians cross there at right angles.
        const int quarter = shape_.columns / 4;
        direction = (direction_at(ring + shift(0, 1, 0), 0) +
                     direction_at(ring + shift(quarter, 1, 0), quarter) - direction_at(ring, 0))
                        .unit();
      }
      peaks.push_back({direction, power});
    }
  }
  std::stable_sort(peaks.begin(), peaks.end(),
                   [](const Bearing& a, const Bearing& b) { return a.power > b.power; });
  peaks.resize(std::min(peaks.size(), count));
  return peaks;
}

std::vector<Bearing> Search::sources_in(std::span<const float> map) const {
  std::vector<Bearing> peaks = directions.find_peaks(map, sources, is_reciprocal);
  std::erase_if(peaks, [this](const Bearing& peak) { return peak.power < min_power; });
  return peaks;
}

}  // namespace headrace::beam
