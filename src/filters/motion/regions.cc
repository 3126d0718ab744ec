#include "filters/motion/regions.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/error.h"

namespace headrace::motion {
namespace {

// By the even-odd rule. Returns whether it covered any cell.
bool paint(const Region& region, Corner scale, Plane grid, std::vector<uint8_t>& cells) {
  const auto cell_after = [&](double x) {
    return static_cast<int>(std::clamp<double>(std::ceil(x * scale.x - 0.5), 0, grid.columns));
  };
  bool has_covered = false;
  std::vector<int> crossings;
  for (int row = 0; row < grid.rows; ++row) {
    const double y = (row + 0.5) / scale.y;
    crossings.clear();
    Corner from = region.corners.back();
    for (const Corner to : region.corners) {
      if ((from.y <= y) != (to.y <= y))
        crossings.push_back(cell_after(std::lerp(from.x, to.x, (y - from.y) / (to.y - from.y))));
      from = to;
    }
    std::sort(crossings.begin(), crossings.end());
    const auto first = cells.begin() + static_cast<ptrdiff_t>(row) * grid.columns;
    for (size_t i = 0; i + 1 < crossings.size(); i += 2) {
      std::fill(first + crossings[i], first + crossings[i + 1], region.is_ignored ? 0 : 1);
      has_covered = has_covered || crossings[i] < crossings[i + 1];
    }
  }
  return has_covered;
}

bool is_in_shares(const Region& region) {
  return region.is_in_pixels &&
         std::all_of(region.corners.begin(), region.corners.end(),
                     [](Corner corner) { return corner.x <= 1 && corner.y <= 1; });
}

}  // namespace

std::vector<uint8_t> watched_cells(const Regions& regions, Plane picture, int downscale) {
  const Plane grid{divide_up(picture.columns, downscale), divide_up(picture.rows, downscale)};
  const bool watches_all = std::all_of(regions.begin(), regions.end(),
                                       [](const Region& region) { return region.is_ignored; });
  std::vector<uint8_t> cells(grid.samples(), watches_all ? 1 : 0);
  for (const bool is_ignored : {false, true}) {
    for (const Region& region : regions) {
      if (is_in_shares(region))
        throw Error("{} lies within one pixel; give its corners in pixels, not as shares",
                    region.name);
      const Corner scale{(region.is_in_pixels ? 1.0 : picture.columns) / downscale,
                         (region.is_in_pixels ? 1.0 : picture.rows) / downscale};
      if (region.is_ignored != is_ignored || paint(region, scale, grid, cells)) continue;
      throw Error("{} covers no pixel of the picture, which is {} wide and {} high", region.name,
                  picture.columns, picture.rows);
    }
  }
  if (std::find(cells.begin(), cells.end(), 1) == cells.end())
    throw Error("the regions to ignore leave nothing to watch");
  return cells;
}

}  // namespace headrace::motion
