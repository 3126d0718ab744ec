#pragma once

#include <cstdint>
#include <vector>

#include "base/regions.h"
#include "engine/format.h"

namespace headrace::motion {

// For each cell of `downscale` pixels a side, row by row: 1 if its centre is in a region to watch,
// or there are none of those, and in no region to ignore. Throws Error if a region lies outside the
// picture, or nothing is left to watch.
std::vector<uint8_t> watched_cells(const Regions& regions, Plane picture, int downscale);

}  // namespace headrace::motion
