#pragma once

#include <sndfile.h>

#include "io/audio/pcm_recording.h"

namespace headrace::audio {

// If the samples are plain PCM, moves the input to the first of them.
std::optional<PcmLayout> read_wave_header(ByteInput& input, Notices& notices);

// Reports damage if a file, of which libsndfile gave `info`, ends before its container says.
void report_if_cut_off(ByteInput& input, const SF_INFO& info, Notices& notices);

}  // namespace headrace::audio
