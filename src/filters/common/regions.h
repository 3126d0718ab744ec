#pragma once

// Rectangles and polygons that a user has drawn on a picture.

#include "filters/environment.h"

namespace headrace::regions {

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

// A mistake: its corners are said to be pixels, and look like shares of the picture.
bool is_in_shares(const Region& region);

// Cells [first, end) of a row.
struct Run {
  int row = 0;
  int first = 0;
  int end = 0;
};

// The cells of `downscale` pixels a side whose centres it holds by the even-odd rule, from the top.
// Throws Error if there are none.
std::vector<Run> runs_of(const Region& region, Plane picture, int downscale = 1);

}  // namespace headrace::regions
