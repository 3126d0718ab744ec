#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace headrace::media {

// When the camera says that a DV frame was shot, as 2001-02-03T04:05:06; empty if it does not say.
std::string dv_recording_date(std::span<const uint8_t> frame);

}  // namespace headrace::media
