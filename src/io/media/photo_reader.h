#pragma once

#include <memory>
#include <string>

#include "engine/drawing/photo.h"
#include "io/context.h"

namespace headrace::media {

// Any picture or video that libav reads, turned as its EXIF or its container says. What is
// transparent is white. After a video's end its last picture stays, with a warning.
// If it `has_the_sound`, its times are from the first sample of that.
std::unique_ptr<pictures::Photo> open_photo(const std::string& path, bool has_the_sound,
                                            const IoContext& context);

}  // namespace headrace::media
