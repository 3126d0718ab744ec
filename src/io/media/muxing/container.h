#pragma once

#include <string>
#include <vector>

#include "io/media/libav.h"

namespace headrace::media {

// What suits one kind of output file. Codec names are those of find_video_codec().
struct Container {
  const AVOutputFormat* format = nullptr;
  std::string video;
  // It is for watching, where only 4:2:0 of limited range is sure to play.
  bool is_for_players = false;
  // What tracks become when they cannot be copied. PCM takes the depth that the source needs.
  AVCodecID audio = AV_CODEC_ID_NONE;
  bool plays_only_usual_audio = false;
  AVCodecID text_subtitles = AV_CODEC_ID_NONE;
  AVCodecID picture_subtitles = AV_CODEC_ID_NONE;
  // If not, the place of a picture or of a sound in its track is all that gives its time.
  bool has_timestamps = true;
  // Its muxer ends the whole file with the shortest of its streams.
  bool ends_with_shortest = false;
  // Of sound, if it allows only one.
  int sample_rate = 0;
  int channels = 0;
  size_t max_audio_tracks = SIZE_MAX;
  size_t max_subtitle_tracks = SIZE_MAX;
  // At most what a packet takes besides its data, with its share of the index.
  size_t packet_overhead = 96;
  // All that it holds, where libav cannot tell.
  std::vector<AVCodecID> codecs;

  bool is(std::string_view muxer) const { return muxer == format->name; }
  bool is_quicktime() const { return is("mp4") || is("mov"); }
  bool allows(AVCodecID codec) const;
  // Zero leaves the choice to libav.
  uint32_t tag_for(AVCodecID codec) const;
};

// By the name of a format or extension if one is given, or else by the file's extension. Throws
// UsageError if there is none.
Container find_container(const std::string& file, const std::string& format_name);

}  // namespace headrace::media
