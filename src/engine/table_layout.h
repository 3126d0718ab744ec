#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <vector>

namespace headrace {

// What the values mean, where each frame is a row of a table: it has a row of its own for each
// channel and region, and a column for each quantity.
struct TableLayout {
  std::vector<std::string> quantities;
  std::vector<std::string> regions;  // none: the whole frame
  int64_t first_number = 0;          // of the first frame
  bool has_times = false;
};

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
