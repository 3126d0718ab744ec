#pragma once

#include "filters/environment.h"

namespace headrace::motion {

// In parts of a picture's width and height, or in pixels, from its top left corner.
struct Corner {
  double x = 0;
  double y = 0;
};

struct Region {
  std::string name;  // for messages
  bool is_ignored = false;
  bool is_in_pixels = true;
  std::vector<Corner> corners;
  // As in version 1 of the file: of the picture before any rotation.
  bool is_as_stored = false;
  std::string camera;  // empty: it is for all
};

using Regions = std::vector<Region>;

// Pairs of pixel numbers, as in "10,20 300,20 300,200". Two pairs are a rectangle's opposite
// corners. Throws UsageError, which starts with the region's name.
Region parse_region(std::string_view text, std::string name, bool is_ignored);

// The JSON file that docs/motion.md describes.
Regions read_regions(const OptionFile& file, FileReader& reader);

// Those of that camera, in the picture as it is shown. `stored` is its size before it is turned.
Regions regions_for(const Regions& all, const std::string& camera, Plane stored,
                    const Orientation& orientation);

// For each cell of `downscale` pixels a side, row by row: 1 if its centre is in a region to watch,
// or there are none of those, and in no region to ignore. Throws Error if a region lies outside the
// picture, or nothing is left to watch.
std::vector<uint8_t> watched_cells(const Regions& regions, Plane picture, int downscale);

}  // namespace headrace::motion
