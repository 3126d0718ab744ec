#pragma once

#include <functional>
#include <string>

#include "engine/framing.h"
#include "io/media/colour.h"
#include "io/media/demuxing/demuxer.h"

namespace headrace::media {

class Soundtrack;

// What a job wants of a video input.
struct VideoRequest {
  // Sound and subtitles of this range are queued, for an output that must then take them.
  std::optional<TimeRange> tracks;
  // Whether a new aspect ratio starts a new format, as a new size does.
  bool follows_aspect = true;
  int dvd_title = 0;  // 0 is the longest
  // With `tracks`: the video's own packets are kept too, for a clip writer that must then take
  // them.
  bool is_for_clips = false;
};

// What an output takes over from its input besides the pictures.
struct Origin {
  Demuxer* demuxer = nullptr;  // null for an input that has nothing else
  Rational frame_rate;         // at which its timecode counts
  bool has_captions = false;
  std::string recording_date;
  HdrMetadata hdr;
  // If the pictures are cropped or scaled, which subtitles that are pictures must follow.
  std::optional<Reframing> reframing;
  // If the pictures may turn out faster than their format says: their rate, after the last one.
  std::function<Rational()> final_rate;
  std::shared_ptr<Soundtrack> soundtrack;  // only where there is no demuxer
};

}  // namespace headrace::media
