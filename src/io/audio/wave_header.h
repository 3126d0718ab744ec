#pragma once

#include "io/audio/pcm_recording.h"

namespace headrace::audio {

// If the samples are plain PCM, moves the input to the first of them.
std::optional<PcmLayout> read_wave_header(ByteInput& input, Notices& notices);

}  // namespace headrace::audio
