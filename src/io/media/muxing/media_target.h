#pragma once

#include <optional>
#include <string>

#include "io/media/encoding/video_codec.h"
#include "io/media/muxing/container.h"
#include "io/media/tracks/track_choice.h"
#include "io/output_file.h"

namespace headrace::media {

// A file or URL to be written through libav, and what its user has asked of it.
struct MediaTarget {
  std::string path;
  OutputPolicy policy;
  Container container;
  std::optional<VideoCodec> codec;  // none: the container's usual one
  CodecOptions codec_options;
  std::string pixel_format;  // a name, "keep", or empty for what suits the file
  TrackOptions tracks;
};

}  // namespace headrace::media
