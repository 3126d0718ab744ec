#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <string>

namespace headrace {

// As a player shows it: 1:02:03.456.
inline std::string clock_text(std::chrono::nanoseconds time) {
  const auto milliseconds =
      std::max<int64_t>(0, std::chrono::round<std::chrono::milliseconds>(time).count());
  const int64_t whole_seconds = milliseconds / 1000;
  return fmt::format("{}:{:02}:{:02}.{:03}", whole_seconds / 3600, whole_seconds / 60 % 60,
                     whole_seconds % 60, milliseconds % 1000);
}

}  // namespace headrace
