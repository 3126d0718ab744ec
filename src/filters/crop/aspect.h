#pragma once

#include "engine/format.h"

namespace headrace::pictures {

// What shape an uncropped frame is taken to have.
enum class FrameShape { as_stated, by_standard, four_by_three, sixteen_by_nine };

// The pixel aspect that follows. By BT.601, 704 of an SD line's 720 samples span the frame.
Rational pixel_aspect_for(const VideoFormat& video, FrameShape shape);

}  // namespace headrace::pictures
