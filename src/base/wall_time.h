#pragma once

// Dates with times of day. Without a zone of its own, one is in this machine's.

#include <chrono>
#include <optional>
#include <string>

namespace headrace {

using WallTime = std::chrono::sys_time<std::chrono::nanoseconds>;

inline WallTime wall_time_now() { return std::chrono::system_clock::now(); }

// ISO 8601, as in 2027-01-02T10:30:12.345+01:00.
std::string iso_text(WallTime time);
// By a pattern of strftime's.
std::string local_text(WallTime time, const char* pattern);

// The year first, as in 2027-01-02 10:30, 2027-01-02T10:30:12.5Z or 20270102_103012.
std::optional<WallTime> parse_wall_time(const std::string& text);
// As recorders name their files: door_20270102_103012.mp4, or 2027-01-02/10-30-12.mkv.
std::optional<WallTime> wall_time_in_name(const std::string& path);

}  // namespace headrace
