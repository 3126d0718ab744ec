#include "filters/beam/following/subarray.h"

#include <algorithm>
#include <array>
#include <complex>

namespace headrace::beam {
namespace {

Point centre_of(const std::vector<Point>& places) {
  Point sum;
  for (const Point& place : places) sum = sum + place;
  return sum * (1 / static_cast<double>(places.size()));
}

// To the nearest that is in another place.
double spacing_from(Point place, const std::vector<Point>& others) {
  double least = HUGE_VAL;
  for (const Point& other : others) {
    if (const double distance = (other - place).length(); distance > 0)
      least = std::min(least, distance);
  }
  return least;
}

void store_point(Point point, std::span<float, 3> to) {
  std::ranges::transform(std::array{point.x, point.y, point.z}, to.begin(),
                         [](double part) { return static_cast<float>(part); });
}

}  // namespace

Subarray::Subarray(const Microphones& microphones, double rate, int block)
    : rate_(rate), block_(block), speed_of_sound_(microphones.speed_of_sound) {
  const Directions all(microphones, rate / 2, std::nullopt);
  const bool is_line = all.layout() == Directions::Layout::line;
  normal_ = is_line ? all.side() : all.axis();
  axes_ = {is_line ? all.axis() : all.side()};
  if (!is_line) axes_.push_back(all.axis().cross(all.side()));
  if (all.layout() == Directions::Layout::solid) axes_.push_back(all.axis());
  choose(microphones);
  for (int m = 0; m < size(); ++m)
    store_point(places_[m] * (rate / block / speed_of_sound_), layout_.delays[m]);
  fit_slopes();
}

// Each next one is that which is farthest from those before.
void Subarray::choose(const Microphones& microphones) {
  const Point centre = centre_of(microphones.places);
  std::vector<int> left;
  for (int m = 0; m < std::ssize(microphones.places); ++m) {
    if (microphones.works(m) || microphones.working() == 0) left.push_back(m);
  }
  const auto spacing = [&](int m) { return spacing_from(microphones.places[m] - centre, places_); };
  while (!left.empty() && size() < kMaxSubarray) {
    const auto next = std::ranges::max_element(left, {}, spacing);
    layout_.channels[layout_.count++] = *next;
    places_.push_back(microphones.places[*next] - centre);
    left.erase(next);
  }
}

// Least squares, by the inverse of the places' scatter matrix. A little is added to that, for the
// directions in which the microphones have no depth.
void Subarray::fit_slopes() {
  const Point centre = centre_of(places_);
  std::vector<Point> offsets;
  double squares = 0;
  for (const Point& place : places_) {
    Point& offset = offsets.emplace_back();
    for (const Point& axis : axes_) offset = offset + axis * (place - centre).dot(axis);
    squares += offset.dot(offset);
  }
  radius_ = std::sqrt(squares / size() / dimensions());
  const double ridge = 0.005 * squares + 1e-12;
  std::array<Point, 3> rows{{{ridge, 0, 0}, {0, ridge, 0}, {0, 0, ridge}}};
  for (const Point& offset : offsets)
    rows = {rows[0] + offset * offset.x, rows[1] + offset * offset.y, rows[2] + offset * offset.z};
  const std::array adjugate{rows[1].cross(rows[2]), rows[2].cross(rows[0]), rows[0].cross(rows[1])};
  const double scale = 1 / (rows[0].dot(adjugate[0]) * wavenumber(hertz_of(1)));
  for (int m = 0; m < size(); ++m) {
    const Point& at = offsets[m];
    store_point(Point{adjugate[0].dot(at), adjugate[1].dot(at), adjugate[2].dot(at)} * scale,
                layout_.slopes[m]);
  }
}

double Subarray::aliasing_hertz() const {
  std::vector<double> spacings;
  for (const Point& place : places_) spacings.push_back(spacing_from(place, places_));
  std::ranges::sort(spacings);
  return speed_of_sound_ / (2 * spacings[spacings.size() / 2]);
}

double Subarray::likeness(Point first, Point second, double hertz) const {
  std::complex<double> sum;
  for (const Point& place : places_)
    sum += std::polar(1.0 / size(), wavenumber(hertz) * place.dot(first - second));
  return std::norm(sum);
}

double Subarray::coherence(int first, int second, double hertz) const {
  const double phase = wavenumber(hertz) * (places_[first] - places_[second]).length();
  return phase > 0 ? std::sin(phase) / phase : 1;
}

std::vector<Point> Subarray::ways(double step) const {
  const auto reach = static_cast<int>(std::ceil(1 / step));
  std::vector<Point> lattice{{}};
  for (const Point& axis : axes_) {
    std::vector<Point> more;
    for (const Point& way : lattice) {
      for (int i = -reach; i <= reach; ++i) more.push_back(way + axis * (1.0 * i / reach));
    }
    lattice = std::move(more);
  }
  std::vector<Point> ways;
  for (const Point& way : lattice) {
    if ((nearest_way(way) - way).length() < 0.45 / reach) ways.push_back(nearest_way(way));
  }
  return ways;
}

Point Subarray::nearest_way(Point way) const {
  const double length = way.length();
  if (dimensions() == 3) return length > 0 ? way.unit() : normal_;
  return length > 1 ? way.unit() : way;
}

Point Subarray::direction_of(Point way) const {
  way = nearest_way(way);
  return way + normal_ * std::sqrt(std::max(0.0, 1 - way.dot(way)));
}

}  // namespace headrace::beam
