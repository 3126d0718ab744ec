#pragma once

#include "io/media/libav.h"
#include "io/media/pixels.h"

namespace headrace::media {

// Refuses pictures past the limits before a decoder allocates for them.
inline void check_declared_size(const AVCodecParameters& stream) {
  if (stream.width <= 0) return;
  const Frame empty = make_frame();
  empty->width = stream.width;
  empty->height = stream.height;
  empty->format = stream.format == AV_PIX_FMT_NONE ? AV_PIX_FMT_GRAY8 : stream.format;
  make_video_format(video_format_of(*empty), {1, 1});
}

}  // namespace headrace::media
