#pragma once

#include <sndfile.h>

#include <vector>

#include "io/audio/recording.h"

namespace headrace::audio {

using SoundFile = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

// A file that libsndfile decodes. In FLAC, a damaged stretch becomes silence of its own length.
std::unique_ptr<Recording> open_decoded(const std::string& path, const IoContext& context);

Recording::Part already_decoded(std::vector<float> samples, int channels);

void report_silenced(const Recording& recording, int64_t first, int64_t end, Notices& notices);

}  // namespace headrace::audio
