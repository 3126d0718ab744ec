#pragma once

#include <memory>
#include <string>

#include "engine/drawing/photo.h"
#include "io/context.h"

namespace headrace::media {

// Any picture or video that libav reads, turned as its EXIF or its container says. What is
// transparent is white. After a video's end its last picture stays, with a warning.
std::unique_ptr<pictures::Photo> open_photo(const std::string& path, const IoContext& context);

}  // namespace headrace::media
