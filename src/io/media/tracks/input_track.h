#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/format.h"
#include "io/media/libav.h"

namespace headrace::media {

using SharedParameters = std::shared_ptr<const AVCodecParameters>;

// A packet of sound or subtitles, with its own time base. Sound may change format at any packet.
struct TrackPacket {
  Packet packet;
  SharedParameters format;

  Time time() const { return to_time(packet->pts, packet->time_base); }
};

// What is known of an input's audio or subtitle track.
struct InputTrack {
  static constexpr int kCaptions = -1;  // they come with the pictures, and have no stream

  int index = 0;  // of its stream
  AVRational time_base{};
  std::shared_ptr<const AVDictionary> tags;
  int disposition = 0;
  // In the order in which they first come. There is at least one.
  std::vector<SharedParameters> formats;
  // A few packets in the first format, if any have been read.
  std::vector<std::shared_ptr<const AVPacket>> opening;
  // From the start of its first packet to the end of its last, if it has been read through.
  std::optional<TimeRange> span;

  const AVCodecParameters& parameters() const { return *formats.front(); }
  bool is_audio() const { return parameters().codec_type == AVMEDIA_TYPE_AUDIO; }
  // A broadcast can announce a track long before it sends it, or never do so.
  bool is_described() const {
    return !is_audio() || (parameters().sample_rate > 0 && parameters().ch_layout.nb_channels > 0);
  }
  std::string label() const {
    if (index == kCaptions) return "the track of closed captions";
    return (is_audio() ? "audio stream " : "subtitle stream ") + std::to_string(index);
  }
};

}  // namespace headrace::media
