#pragma once

// What ImageJ, tifffile and OME say of a stack in the description of its first page.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/format.h"

namespace headrace::frames {

struct TiffDescription {
  // The axes that the pages run along, slowest first. Without names, their meaning is not stated.
  std::vector<int64_t> lengths;
  std::string names;
  // How many pages' samples lie one after another from the first's, whether or not the file has
  // those pages; or 0.
  int64_t contiguous_pages = 0;
  bool has_several_series = false;  // as of a stage's positions
  std::optional<PixelSize> pixel_size;
  // ImageJ's way: the metres in the units of the resolution tags, and between slices. 0 if
  // unstated.
  double x_unit = 0;
  double y_unit = 0;
  double spacing = 0;
};

constexpr double kMicron = 1e-6;

// `page_values` counts all the samples of one page. Empty if the text says nothing that fits.
TiffDescription read_tiff_description(std::string_view text, uint64_t page_values);

// Whether an array whose axes have those names, of T, Z, C, Y and X, is described as ImageJ does
// it. Its resolution is then by the micron.
bool suits_imagej(std::string_view names, SampleType type);

std::string describe_for_tiff(const std::vector<int64_t>& shape, std::string names, SampleType type,
                              const std::optional<PixelSize>& pixel_size);

}  // namespace headrace::frames
