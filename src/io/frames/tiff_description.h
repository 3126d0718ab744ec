#pragma once

// What ImageJ, tifffile and OME say of a stack in the description of its first page.

#include <string>
#include <string_view>
#include <vector>

#include "engine/sample_type.h"

namespace headrace::frames {

struct TiffDescription {
  // The axes that the pages run along, slowest first. Without names, their meaning is not stated.
  std::vector<int64_t> lengths;
  std::string names;
  // How many pages' samples lie one after another from the first's, whether or not the file has
  // those pages; or 0.
  int64_t contiguous_pages = 0;
  bool has_several_series = false;  // as of a stage's positions
};

// `page_values` counts all the samples of one page. Empty if the text says nothing that fits.
TiffDescription read_tiff_description(std::string_view text, uint64_t page_values);

// For an array of that shape, whose axes have the names T, Z, C, Y and X.
std::string describe_for_tiff(const std::vector<int64_t>& shape, std::string names,
                              SampleType type);

}  // namespace headrace::frames
