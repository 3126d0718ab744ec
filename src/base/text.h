#pragma once

// Values and failures as text for people.

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <new>
#include <string>
#include <system_error>

namespace headrace {

// As a player shows it: 1:02:03.456.
inline std::string clock_text(std::chrono::nanoseconds time) {
  const auto milliseconds =
      std::max<int64_t>(0, std::chrono::round<std::chrono::milliseconds>(time).count());
  const int64_t whole_seconds = milliseconds / 1000;
  return fmt::format("{}:{:02}:{:02}.{:03}", whole_seconds / 3600, whole_seconds / 60 % 60,
                     whole_seconds % 60, milliseconds % 1000);
}

// The same without the fraction: 1:02:03.
inline std::string short_clock_text(std::chrono::nanoseconds time) {
  const std::string text = clock_text(time);
  return text.substr(0, text.find('.'));
}

// As in "1.5 GiB".
inline std::string memory_text(double bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, bytes < 100 && unit > 0 ? 1 : 0, kUnits[unit]);
}

// On one line unless it is indented. A file's name need not be UTF-8, so bad bytes are replaced.
template <class Json>
std::string json_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// To the millisecond.
inline double listed_seconds(std::chrono::duration<double> time) {
  return std::round(time.count() * 1000) / 1000;
}

// Of the exception in hand.
inline std::string failure_text() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::system_error& error) {
    // All that std::thread says.
    if (error.code() != std::errc::resource_unavailable_try_again) return error.what();
    return "cannot start a thread: out of memory, or at the limit of processes";
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace headrace
