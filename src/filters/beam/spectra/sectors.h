#pragma once

#include "base/notices.h"
#include "filters/beam/mapping/windowed_map.h"
#include "filters/options.h"

namespace headrace::beam {

// A rectangle on a map's plane, in metres.
struct Extent {
  std::string describe() const;
  double width() const { return x_max - x_min; }
  double height() const { return y_max - y_min; }
  double x_middle() const { return (x_min + x_max) / 2; }
  double y_middle() const { return (y_min + y_max) / 2; }

  double x_min = 0;
  double x_max = 0;
  double y_min = 0;
  double y_max = 0;
};

// From its first points to its last, and that share of a step further.
Extent extent_of(const Grid& grid, double margin = 0);

// Acoular picks a sector's points in two ways.
enum class SectorPoints {
  // As for a RectSector or a CircSector: those inside and on its border.
  inside,
  // As for plain numbers: corners move to the nearest points, and rounding decides for the points
  // on a circle's border.
  snapped
};

// An area of a map.
struct Sector {
  // From [NAME=]XMIN,YMIN,XMAX,YMAX or [NAME=]X,Y,R, to follow `earlier` ones.
  static Sector read(Setting given, const std::vector<Sector>& earlier);

  std::string describe() const;
  // Throws UsageError if it lies outside the grid, and warns if a part does.
  void check_within(const Grid& grid, Notices& notices) const;
  // The nearest one if it has none. They rise.
  std::vector<int> points_in(const Grid& grid, SectorPoints picking) const;

  std::string name;
  Extent extent;
  bool is_circle = false;
  std::array<double, 3> circle{};  // X, Y and R as given, which the extent has rounded
};

}  // namespace headrace::beam
