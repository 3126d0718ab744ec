#pragma once

#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

namespace headrace {

// On one line unless it is indented. A file's name need not be UTF-8, so bad bytes are replaced.
template <class Json>
std::string json_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// To the millisecond.
inline double listed_seconds(std::chrono::duration<double> time) {
  return std::round(time.count() * 1000) / 1000;
}

}  // namespace headrace
