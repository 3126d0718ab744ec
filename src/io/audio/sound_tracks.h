#pragma once

#include "io/audio/recording.h"
#include "io/media/libav.h"

namespace headrace::audio {

// The sound tracks whose channels, side by side, are the microphones. A note says which, if there
// was a choice. Throws Error if there are none, or if it is not clear which they are.
std::vector<AVStream*> choose_sound_tracks(const AVFormatContext& container,
                                           const RecordingRequest& request, const std::string& name,
                                           Notices& notices);

// Of what their codecs do to the phases between microphones.
void warn_of_lossy_tracks(std::span<AVStream* const> tracks, const std::string& name,
                          Notices& notices);

bool is_lossy(const AVStream& track);

}  // namespace headrace::audio
