#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/frame.h"

namespace headrace::y4m {

constexpr std::string_view kSignature = "YUV4MPEG2";
constexpr std::string_view kFrameMarker = "FRAME";
constexpr size_t kMaxLineBytes = 4096;

// The lines come without their line feed. Throws Error, naming the parameter at fault.
StreamFormat parse_header(std::string_view line);
// The scan and length that a frame's line gives it; none if the line is no frame marker.
std::optional<FrameInfo> parse_frame_line(std::string_view line, Scan stream_scan);

// Both with their line feeds. Throws Error if Y4M has no name for the layout.
std::string format_header(const StreamFormat& format);
std::string_view format_frame_line(Scan scan, Scan stream_scan);

}  // namespace headrace::y4m
