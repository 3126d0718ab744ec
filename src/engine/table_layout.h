#pragma once

#include "engine/array.h"

namespace headrace {

// Of a frame's rows in all its channels, as in "c1_peak". The name of a lone whole frame is empty.
inline std::vector<std::string> row_names(const TableLayout& layout, int channels) {
  std::vector<std::string> names;
  for (int channel = 0; channel < channels; ++channel) {
    const std::string own = channels > 1 ? fmt::format("c{}", channel) : "";
    if (layout.regions.empty()) names.push_back(own);
    for (const std::string& region : layout.regions)
      names.push_back(own.empty() ? region : fmt::format("{}_{}", own, region));
  }
  return names;
}

}  // namespace headrace
