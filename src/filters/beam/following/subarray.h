#pragma once

#include "filters/beam/directions.h"
#include "filters/beam/kernels/following_parameters.h"

namespace headrace::beam {

// The microphones that following uses: those that work or, of a large array, some. Any first few
// are spread over it. Places are from the centre of the whole array.
//
// A `way` is the part of a direction that the array can tell: all of it, that in a flat array's
// plane, or that along a line. Those are its direction cosines.
class Subarray {
 public:
  Subarray(const Microphones& microphones, double rate, int block);

  int size() const { return static_cast<int>(places_.size()); }
  const SubarrayLayout& layout() const { return layout_; }
  int dimensions() const { return static_cast<int>(axes_.size()); }
  int block() const { return block_; }
  double hertz_of(int bin) const { return bin * rate_ / block_; }
  double hop_seconds() const { return block_ / 2.0 / rate_; }
  // The root mean square of the phases, in radians, for a way of length 1.
  double phase_spread(double hertz) const { return wavenumber(hertz) * radius_; }
  // From there on, two directions may give the same phases.
  double aliasing_hertz() const;
  // From 0 to 1: how alike the phases of two ways are.
  double likeness(Point first, Point second, double hertz) const;
  // Of diffuse sound at two of them.
  double coherence(int first, int second, double hertz) const;

  // Evenly spread, at most `step` apart.
  std::vector<Point> ways(double step) const;
  // The nearest that a direction can have.
  Point nearest_way(Point way) const;
  // On the side that `locate` searches.
  Point direction_of(Point way) const;

 private:
  double wavenumber(double hertz) const { return 2 * std::numbers::pi * hertz / speed_of_sound_; }
  void choose(const Microphones& microphones);
  void fit_slopes();

  double rate_;
  int block_;
  double speed_of_sound_;
  std::vector<Point> axes_;  // that ways lie in
  Point normal_;
  std::vector<Point> places_;
  double radius_ = 0;
  SubarrayLayout layout_{};
};

}  // namespace headrace::beam
