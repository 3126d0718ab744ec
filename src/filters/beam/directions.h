#pragma once

#include <optional>
#include <span>

#include "engine/format.h"
#include "filters/beam/acoustics.h"

namespace headrace::beam {

// Never minus zero, which would be printed with its sign.
inline double to_decimals(double value, int decimals) {
  const double scale = std::pow(10, decimals);
  return std::round(value * scale) / scale + 0.0;
}

struct Bearing {
  Point direction;
  double power = 0;

  // In degrees, as for direction_of().
  double azimuth() const { return std::atan2(direction.y, direction.x) / kDegree; }
  // From 0 up to 360.
  double rounded_azimuth(int decimals) const {
    return std::fmod(to_decimals(azimuth(), decimals) + 360, 360);
  }
  double elevation() const {
    return std::atan2(direction.z, std::hypot(direction.x, direction.y)) / kDegree;
  }
  double angle_from(Point axis) const {
    return std::atan2(direction.cross(axis).length(), direction.dot(axis)) / kDegree;
  }
};

// The directions that an array can tell apart, in rings round an axis, and the peaks of a map of
// them.
class Directions {
 public:
  enum class Layout {
    solid,  // the whole sphere, round +z
    flat,   // the half sphere round the plane's normal
    line    // half a circle from one end of the line to the other
  };

  // Without a step in degrees, takes one fine enough for the array at that frequency. Throws Error
  // if all microphones are in one place.
  Directions(const Microphones& microphones, double hertz, std::optional<double> step);

  Layout layout() const { return layout_; }
  Point axis() const { return axis_; }
  // Where column 0 leans to.
  Point side() const { return side_; }
  Plane shape() const { return shape_; }
  std::vector<Target> targets() const;

  // The highest first, placed between the grid's points. A map with no positive peak has none.
  // `is_reciprocal` says that one over the map is what is smooth at a peak, as for MUSIC.
  std::vector<Bearing> find_peaks(std::span<const float> map, size_t count,
                                  bool is_reciprocal) const;

 private:
  void find_axes(const std::vector<Point>& places);
  Point direction_at(double ring, double column) const;
  bool is_pole(int ring) const {
    return ring == 0 || (layout_ != Layout::flat && ring == shape_.rows - 1);
  }
  // Rings go on over a pole, and are mirrored at a flat array's plane.
  size_t index_of(int ring, int column) const;
  bool is_peak(std::span<const float> map, int ring, int column) const;

  Layout layout_ = Layout::solid;
  Point axis_{0, 0, 1};
  Point side_{1, 0, 0};  // of column 0
  double radius_ = 0;
  double ring_step_ = 0;  // in radians
  Plane shape_;
};

// Where to look for sources, and which of a map's peaks count as such.
struct Search {
  // The strongest first.
  std::vector<Bearing> sources_in(std::span<const float> map) const;

  Directions directions;
  int sources = 1;
  double min_power = 0;
  bool is_reciprocal = false;  // as for find_peaks()
};

}  // namespace headrace::beam
