#pragma once

#include "filters/common/regions.h"

namespace headrace::motion {

using regions::Corner;
using regions::Region;
using regions::Regions;

// Those of that camera, in the picture as it is shown. `stored` is its size before it is turned.
Regions regions_for(const Regions& all, const std::string& camera, Plane stored,
                    const Orientation& orientation);

// For each cell of `downscale` pixels a side, row by row: 1 if its centre is in a region to watch,
// or there are none of those, and in no region to ignore. Throws Error if a region lies outside the
// picture, or nothing is left to watch.
std::vector<uint8_t> watched_cells(const Regions& regions, Plane picture, int downscale);

}  // namespace headrace::motion
