#pragma once

// For a program that names a file and no job. The extension says what the file holds.

#include <memory>
#include <string>
#include <vector>

#include "io/frames/arrangement.h"
#include "io/video_input.h"
#include "io/video_output.h"

namespace headrace {

enum class Holding { video, sound, arrays };

Holding holding_of(const VideoOutputOptions& file);

// `arrangement` is set for arrays.
VideoInput open_any_input(const std::string& name, const media::VideoRequest& request,
                          frames::Arrangement& arrangement, const IoContext& context);

// Any but video, which is opened before its source. `axes` are those of an array's frame.
std::unique_ptr<Sink> open_any_output(const VideoOutputOptions& file, const StreamFormat& results,
                                      const std::vector<int64_t>& axes,
                                      const frames::Arrangement& arrangement,
                                      const IoContext& context);

}  // namespace headrace
