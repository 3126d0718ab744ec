#include "filters/motion/regions.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"

namespace headrace::motion {

Regions regions_for(const Regions& all, const std::string& camera, Plane stored,
                    const Orientation& orientation) {
  Regions own;
  for (Region region : all) {
    if (!region.camera.empty() && region.camera != camera) continue;
    const Corner size =
        region.is_in_pixels ? Corner{1.0 * stored.columns, 1.0 * stored.rows} : Corner{1, 1};
    const auto turn = [&](Corner corner) {
      const std::array to_edge{corner.x, corner.y, size.x - corner.x, size.y - corner.y};
      return Corner{to_edge.at(orientation.stored_edges[0]),
                    to_edge.at(orientation.stored_edges[1])};
    };
    // One in shares by mistake stays so, to be refused.
    if (region.is_as_stored && !is_in_shares(region))
      std::ranges::transform(region.corners, region.corners.begin(), turn);
    own.push_back(std::move(region));
  }
  return own;
}

std::vector<uint8_t> watched_cells(const Regions& regions, Plane picture, int downscale) {
  const Plane grid{divide_up(picture.columns, downscale), divide_up(picture.rows, downscale)};
  const bool watches_all = std::ranges::all_of(regions, &Region::is_ignored);
  std::vector<uint8_t> cells(grid.samples(), watches_all ? 1 : 0);
  for (const bool is_ignored : {false, true}) {
    for (const Region& region : regions) {
      if (region.is_ignored != is_ignored) continue;
      for (const regions::Run run : runs_of(region, picture, downscale)) {
        const auto row = cells.begin() + static_cast<ptrdiff_t>(run.row) * grid.columns;
        std::fill(row + run.first, row + run.end, is_ignored ? 0 : 1);
      }
    }
  }
  if (std::find(cells.begin(), cells.end(), 1) == cells.end())
    throw Error("the regions to ignore leave nothing to watch");
  return cells;
}

}  // namespace headrace::motion
