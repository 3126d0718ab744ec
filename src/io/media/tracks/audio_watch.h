#pragma once

#include <deque>
#include <optional>
#include <tuple>

#include "io/media/tracks/audio_parser.h"
#include "io/media/tracks/input_track.h"

namespace headrace::media {

// Whether such a track can change its rate or its channels on the way, in any container.
bool may_change_format(AVCodecID codec);

bool is_same_format(const AVCodecParameters& a, const AVCodecParameters& b);

// For channels that have no names.
void guess_layout(AVChannelLayout& layout, int channels);

// Tells the format of each packet of an audio track. It decodes a few only where a header changes.
class AudioWatch {
 public:
  struct Setup {
    SharedParameters declared;
    AVRational time_base{};
    std::optional<AudioParser> parser;
    // For sound inside DV frames, whose rate shows only in how much of it each frame has.
    std::optional<Rational> dv_frame_rate;
    AVIOContext* flv = nullptr;  // the input, if it is FLV
  };

  explicit AudioWatch(Setup setup) : setup_(std::move(setup)), format_(setup_.declared) {}

  // Adds the packets that become ready. Null gives all that are left.
  void take(Packet packet, std::deque<TrackPacket>& ready);

 private:
  // Equal for packets of one format.
  struct Signature {
    AVCodecID codec = AV_CODEC_ID_NONE;
    uint32_t bits = 0;
    std::vector<uint8_t> extradata;
    // Where it is the container that tells.
    int sample_rate = 0;
    int channels = 0;

    bool operator==(const Signature&) const = default;
  };

  void take_frame(Packet packet, std::deque<TrackPacket>& ready);
  std::optional<Signature> signature_of(const AVPacket& packet) const;
  // Of the packets that are held. Null if they cannot be decoded.
  SharedParameters decode_format(const Signature& signature);
  void release(size_t count, std::deque<TrackPacket>& ready);
  void correct_times(AVPacket& packet);

  Setup setup_;
  SharedParameters format_;
  std::optional<Signature> signature_;  // of `format_`, once that has been seen
  std::optional<Signature> latest_;
  std::deque<Packet> held_;
  int64_t frame_ticks_ = 0;  // in that format; 0 if unknown
  int64_t guessed_pts_ = AV_NOPTS_VALUE;
};

}  // namespace headrace::media
