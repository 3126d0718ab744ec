#pragma once

// What a file on the disk is, with no decoding. Neither throws for a file that cannot be read.

#include <string>

namespace headrace::media {

// Video, as against sound, a still picture or anything else.
bool holds_video(const std::string& path);

// Whether it is video, and goes on to the end that its header states.
bool is_complete_video(const std::string& path);

}  // namespace headrace::media
