#include "filters/beam/acoustics.h"

#include <algorithm>

#include "base/error.h"

namespace headrace::beam {

double energy_of(const std::vector<Arrival>& arrivals) {
  double energy = 0;
  for (const Arrival& arrival : arrivals) energy += arrival.gain * arrival.gain;
  return energy;
}

int Microphones::working() const {
  return static_cast<int>(std::ssize(places) - std::ranges::count(is_left_out, true));
}

bool Microphones::leave_out(const std::vector<bool>& marks) {
  is_left_out.resize(places.size());
  if (marks == is_left_out) return false;
  is_left_out = marks;
  return true;
}

double Microphones::longest_delay() const {
  double radius = 0;
  for (const Point& place : places) radius = std::max(radius, place.length());
  return radius / speed_of_sound;
}

std::vector<Arrival> Microphones::arrivals_from(const Target& target) const {
  const double from_origin = target.place.length();
  std::vector<Arrival> arrivals;
  for (const Point& place : places) {
    if (target.is_far) {
      arrivals.push_back({-place.dot(target.place) / speed_of_sound, 1});
      continue;
    }
    const double distance = (target.place - place).length();
    if (std::min(distance, from_origin) < 1e-6) {
      throw UsageError(
          "the point ({}, {}, {}) is on a microphone or at the origin, where levels are measured; "
          "move it, as by another Z",
          target.place.x, target.place.y, target.place.z);
    }
    arrivals.push_back({(distance - from_origin) / speed_of_sound, from_origin / distance});
  }
  for (size_t m = 0; m < is_left_out.size(); ++m) {
    if (is_left_out[m]) arrivals[m].gain = 0;
  }
  return arrivals;
}

std::vector<Arrival> Microphones::weights_for(const Target& target, Steering steering) const {
  std::vector<Arrival> weights = arrivals_from(target);
  const double energy = energy_of(weights);
  const auto count = static_cast<double>(working());
  for (Arrival& weight : weights) {
    if (weight.gain == 0) continue;
    switch (steering) {
      case Steering::true_level: weight.gain /= energy; break;
      case Steering::true_location: weight.gain /= std::sqrt(count * energy); break;
      case Steering::classic: weight.gain = 1 / count; break;
      case Steering::inverse: weight.gain = 1 / (count * weight.gain); break;
    }
  }
  return weights;
}

void require_sound(const StreamFormat& format, int channels) {
  if (format.kind != FrameKind::sample || format.sample_type != SampleType::f32 ||
      format.planes != std::vector<Plane>{{channels, 1}})
    throw Error("the input must be f32 sound with {} channels", channels);
}

void require_near_origin(double delay, int most, double rate) {
  const double limit = std::min<double>(most, rate);
  if (!(std::abs(delay) <= limit)) {
    throw Error(
        "a microphone is {:.3g} s of sound from the origin, and the limit is {:.3g} s; centre the "
        "array, and give it in metres",
        std::abs(delay) / rate, limit / rate);
  }
}

}  // namespace headrace::beam
