#pragma once

// Subtitles that are pictures.

#include "engine/framing.h"
#include "io/media/libav.h"

namespace headrace::media {

// Moves and scales them with the video. `canvas` is the size that they were made for, if the track
// states one. What would fall outside the new picture is moved into it.
void reframe(AVSubtitle& subtitle, Plane canvas, const Reframing& change);

// The sixteen colours that a DVD's track states, as its encoder takes them. Empty if there are
// none.
std::string dvd_palette(const AVCodecParameters& track);

}  // namespace headrace::media
