#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/media/demuxing/demuxer.h"
#include "io/media/tracks/input_track.h"

namespace headrace::media {

// Numbers from 1, languages, or "captions". None stands for all.
using TrackNames = std::optional<std::vector<std::string>>;

// "all", "none", or names with commas between them. Throws UsageError.
TrackNames parse_track_names(const std::string& flag, const std::string& text);

struct TrackOptions {
  TrackNames audio;
  TrackNames subtitles;
  std::string audio_codec;  // empty: as suits the format

  bool takes_captions() const;
};

// Those that the options name, in that order; a null input has none. Throws UsageError for a name
// that fits none.
std::vector<InputTrack> choose_tracks(const Demuxer* input, const TrackOptions& options);
std::vector<InputTrack> choose_among(const std::vector<InputTrack>& tracks,
                                     const TrackOptions& options);

}  // namespace headrace::media
