#pragma once

// What attributes say of an array's axes and pixels: Headrace's own, xarray's and OME-Zarr's.

#include "io/frames/array_sinks.h"
#include "io/zarr/metadata.h"

namespace headrace::zarr {

struct Description {
  std::string axes;  // as in AxisHints; empty if they are not named, or not as frames have them
  std::optional<PixelSize> pixel_size;
  bool is_ome = false;
};

// `names` is the array's dimension_names, which version 2 lacks.
Description describe_array(const Json& attributes, const Json& names, size_t rank);

// Of the largest scale, if the attributes are those of an OME-Zarr image.
std::optional<std::string> first_scale(const Json& group_attributes);
// Nothing unless the group's array at `path` is a scale of such an image.
std::optional<Description> describe_scale(const Json& group_attributes, const std::string& path,
                                          size_t rank);

// For an array that is written. The names are null where they would be a guess.
Json own_attributes(const std::optional<PixelSize>& pixel_size, const std::string& command);
Json dimension_names(const frames::ArrayFile& array);

// Where xarray keeps those names in version 2.
constexpr const char* kNamesAttribute = "_ARRAY_DIMENSIONS";

}  // namespace headrace::zarr
