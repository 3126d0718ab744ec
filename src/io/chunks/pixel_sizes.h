#pragma once

// Pixel sizes as NeXus and OME-Zarr state them.

#include <cmath>
#include <optional>
#include <string>

#include "base/number_text.h"
#include "engine/format.h"

namespace headrace::chunks {

// 0 if the unit is no length that it knows.
inline double in_metres(double length, const std::string& unit) {
  struct Unit {
    std::string_view names;
    double per_metre;
  };
  std::string name = lower_case(unit);
  if (name.size() > 3 && name.ends_with('s')) name.pop_back();
  if (name.ends_with("metre")) name.replace(name.size() - 2, 2, "er");
  for (const Unit& known :
       {Unit{"m meter", 1}, Unit{"cm centimeter", 1e2}, Unit{"mm millimeter", 1e3},
        Unit{"um \u00b5m \u03bcm micron micrometer", 1e6}, Unit{"nm nanometer", 1e9},
        Unit{"angstrom \u00c5", 1e10}, Unit{"pm picometer", 1e12}}) {
    if (std::ranges::count(split(known.names, " "), name) > 0) return length / known.per_metre;
  }
  return 0;
}

inline std::optional<PixelSize> if_plausible(PixelSize size) {
  const auto is_length = [](double side) { return std::isfinite(side) && side > 0; };
  if (!is_length(size.z)) size.z = 0;
  return is_length(size.x) && is_length(size.y) ? std::optional(size) : std::nullopt;
}

}  // namespace headrace::chunks
