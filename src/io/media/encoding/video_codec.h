#pragma once

#include <map>
#include <string>

#include "io/media/colour.h"

namespace headrace::media {

using CodecOptions = std::map<std::string, std::string>;

// Empty if it is not set.
std::string option_value(const CodecOptions& options, const std::string& key);

struct VideoCodec {
  const AVCodec* encoder = nullptr;
  bool lossless = false;  // asked for, of a codec that is usually lossy

  bool carries_captions() const;
  // Whether a codec that is usually lossy has been asked not to be, by its name or by an option.
  bool is_lossless(const CodecOptions& chosen) const;
  // Settings for high quality, under the user's own. Throws UsageError for one of theirs that would
  // make the encoder misread the pictures.
  CodecOptions options(const AVCodecContext& picture, const HdrMetadata& hdr,
                       const CodecOptions& chosen) const;
};

// By a short name (ffv1, prores, h264, h264-lossless, hevc, vc2, dnxhr, mpeg2, vp9) or by libav's
// name for an encoder or a codec. Throws UsageError if there is none.
VideoCodec find_video_codec(const std::string& name);

}  // namespace headrace::media
