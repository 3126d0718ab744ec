#pragma once

#include <fmt/format.h>

#include <array>
#include <string>

namespace headrace {

// As in "1.5 GiB".
inline std::string memory_text(double bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, bytes < 100 && unit > 0 ? 1 : 0, kUnits[unit]);
}

}  // namespace headrace
