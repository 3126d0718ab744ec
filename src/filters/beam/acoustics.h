#pragma once

#include <vector>

#include "base/point.h"
#include "engine/format.h"

namespace headrace::beam {

// A point, or a direction towards something far away.
struct Target {
  Point place;
  bool is_far = false;
};

// How a sound reaches a microphone, compared with how it reaches the origin.
struct Arrival {
  double seconds = 0;
  double gain = 1;
};

// The sum of the squares of the gains.
double energy_of(const std::vector<Arrival>& arrivals);

// How a beam weighs near and far microphones (Sarradj, 2012). They are alike for a far target.
enum class Steering { true_level, true_location, classic, inverse };

struct Microphones {
  std::vector<Point> places;
  double speed_of_sound = 343;
  // Empty, or a mark for each. Those that are left out hear nothing, and have no weight.
  std::vector<bool> is_left_out;

  bool works(size_t index) const { return is_left_out.empty() || !is_left_out[index]; }
  int working() const;
  // Whether that changes which are left out.
  bool leave_out(const std::vector<bool>& marks);
  // In seconds: no sound reaches a microphone earlier or later than the origin by more.
  double longest_delay() const;
  // Throws Error for a point that is at the origin or on a microphone.
  std::vector<Arrival> arrivals_from(const Target& target) const;
  // The same times, with a beam's weights as the gains.
  std::vector<Arrival> weights_for(const Target& target, Steering steering) const;
};

// Throws Error for anything but f32 sound with that many channels.
void require_sound(const StreamFormat& format, int channels);

// Throws Error for a delay, in samples, of over `most` or over a second.
void require_near_origin(double delay, int most, double rate);

}  // namespace headrace::beam
