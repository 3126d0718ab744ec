#pragma once

#include "io/media/tracks/track.h"

namespace headrace::media {

// Decodes the track and encodes it as `codec`. Both are text, or both are pictures.
std::unique_ptr<Track> convert_subtitles(Muxer& muxer, const InputTrack& source, AVCodecID codec,
                                         const IoContext& context);

}  // namespace headrace::media
