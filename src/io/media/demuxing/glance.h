#pragma once

// What a file on the disk is, with no decoding. None throws for a file that cannot be read.

#include <string>
#include <vector>

namespace headrace::media {

// Video, as against sound, a still picture or anything else.
bool holds_video(const std::string& path);

// Whether it is video, and goes on to the end that its header states.
bool is_complete_video(const std::string& path);

// The lengths that it states, in seconds: that of the whole, and that of its video.
std::vector<double> stated_lengths(const std::string& path);

}  // namespace headrace::media
