#pragma once

#include "io/media/muxing/container.h"
#include "io/media/tracks/input_track.h"

namespace headrace::media {

// Whether a copy of the track's first format into such a file could be decoded. A muxer may take a
// codec and yet drop what its decoder needs, so the opening is written to memory and read back.
bool survives_copy(const Container& container, const InputTrack& track);

}  // namespace headrace::media
