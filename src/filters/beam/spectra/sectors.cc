#include "filters/beam/spectra/sectors.h"

#include <algorithm>
#include <cmath>

#include "filters/common/column_name.h"

namespace headrace::beam {
namespace {

// Acoular's, for points on a border.
constexpr double kBorderTolerance = 1e-12;
constexpr size_t kMaxSectors = 64;
constexpr size_t kLongestSectorName = 40;

Extent read_rectangle(const Setting& given, const std::vector<double>& numbers) {
  const Extent extent{numbers[0], numbers[2], numbers[1], numbers[3]};
  if (extent.width() > 0 && extent.height() > 0) return extent;
  const bool is_as_grid = numbers[0] < numbers[1] && numbers[2] < numbers[3];
  throw UsageError("--sector: '{}' must be XMIN,YMIN,XMAX,YMAX, with XMIN < XMAX and YMIN < YMAX{}",
                   given.text(),
                   is_as_grid ? fmt::format("; that is not --grid's order, so try {},{},{},{}",
                                            numbers[0], numbers[2], numbers[1], numbers[3])
                              : "");
}

double nearest_on(const Axis& axis, double place) {
  if (axis.count == 1) return axis.first;
  const double index = std::floor((place - axis.first) / axis.step() + 0.5);
  return axis.at(static_cast<int>(std::clamp<double>(index, 0, axis.count - 1)));
}

}  // namespace

std::string Extent::describe() const {
  return fmt::format("x from {:g} to {:g}, y from {:g} to {:g}", x_min, x_max, y_min, y_max);
}

Extent extent_of(const Grid& grid, double margin) {
  const double x_more = margin * grid.x.step();
  const double y_more = margin * grid.y.step();
  return {grid.x.first - x_more, grid.x.at(grid.x.count - 1) + x_more, grid.y.first - y_more,
          grid.y.at(grid.y.count - 1) + y_more};
}

Sector Sector::read(Setting given, const std::vector<Sector>& earlier) {
  constexpr std::string_view kForm = "XMIN,YMIN,XMAX,YMAX or X,Y,RADIUS, in metres";
  if (earlier.size() == kMaxSectors) throw UsageError("--sector: the limit is {}", kMaxSectors);
  Sector sector{take_column_name(given, "fan")};
  if (sector.name.size() > kLongestSectorName)
    throw UsageError("--sector: a name has at most {} letters", kLongestSectorName);
  if (sector.name.empty()) sector.name = fmt::format("sector{}", earlier.size() + 1);
  if (std::ranges::count(earlier, sector.name, &Sector::name) > 0)
    throw UsageError("two sectors are called {}", sector.name);

  const std::vector<double> numbers = given.numbers(3, 4, kForm);
  sector.is_circle = numbers.size() == 3;
  const double radius = numbers[2];
  if (std::ranges::any_of(numbers, [](double one) { return std::abs(one) > 1e6; }) ||
      (sector.is_circle && radius < 0))
    given.refuse(kForm);
  sector.extent = sector.is_circle ? Extent{numbers[0] - radius, numbers[0] + radius,
                                            numbers[1] - radius, numbers[1] + radius}
                                   : read_rectangle(given, numbers);
  if (sector.is_circle) sector.circle = {numbers[0], numbers[1], radius};
  return sector;
}

std::string Sector::describe() const {
  if (is_circle) {
    return fmt::format("within {:g} m of x = {:g}, y = {:g}", extent.width() / 2, extent.x_middle(),
                       extent.y_middle());
  }
  return extent.describe();
}

void Sector::check_within(const Grid& grid, Notices& notices) const {
  constexpr double kSlack = 1e-9;
  const Extent all = extent_of(grid);
  // From its middle to the nearest part of the grid.
  const double x_gap = extent.x_middle() - std::clamp(extent.x_middle(), all.x_min, all.x_max);
  const double y_gap = extent.y_middle() - std::clamp(extent.y_middle(), all.y_min, all.y_max);
  const bool is_outside = is_circle ? std::hypot(x_gap, y_gap) > extent.width() / 2 + kSlack
                                    : std::abs(x_gap) > extent.width() / 2 + kSlack ||
                                          std::abs(y_gap) > extent.height() / 2 + kSlack;
  const std::string where = fmt::format("outside the grid, which has {}", all.describe());
  if (is_outside) throw UsageError("--sector {} ({}) lies {}", name, describe(), where);
  const Extent cells = extent_of(grid, 0.5);
  if (std::max({cells.x_min - extent.x_min, extent.x_max - cells.x_max, cells.y_min - extent.y_min,
                extent.y_max - cells.y_max}) > kSlack) {
    notices.warn(fmt::format("--sector {} ({}) lies partly {}; only the part inside counts", name,
                             describe(), where));
  }
}

std::vector<int> Sector::points_in(const Grid& grid, SectorPoints picking) const {
  const bool snaps = picking == SectorPoints::snapped;
  const Extent box =
      snaps ? Extent{nearest_on(grid.x, extent.x_min), nearest_on(grid.x, extent.x_max),
                     nearest_on(grid.y, extent.y_min), nearest_on(grid.y, extent.y_max)}
            : extent;
  const double x = is_circle ? circle[0] : extent.x_middle();
  const double y = is_circle ? circle[1] : extent.y_middle();
  std::vector<int> points;
  std::pair nearest(HUGE_VAL, 0);
  for (int index = 0; index < grid.x.count * grid.y.count; ++index) {
    const Point place = grid.place(index);
    const double square = std::pow(place.x - x, 2) + std::pow(place.y - y, 2);
    const double beyond = is_circle ? square - std::pow(circle[2], 2)
                                    : std::max({box.x_min - place.x, place.x - box.x_max,
                                                box.y_min - place.y, place.y - box.y_max});
    if (beyond <= (snaps && is_circle ? 0 : kBorderTolerance)) points.push_back(index);
    nearest = std::min(nearest, {square, index});
  }
  if (points.empty()) points.push_back(nearest.second);
  return points;
}

}  // namespace headrace::beam
