#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "io/media/decoding/bitstream.h"

namespace headrace::media {

// The start of a frame of MPEG audio, AC-3, E-AC-3, DTS, or AAC in ADTS or LOAS.
struct AudioHeader {
  static constexpr size_t kBytes = 11;  // the longest

  AVCodecID codec = AV_CODEC_ID_NONE;
  size_t frame_bytes = 0;
  // The bits that give the rate and the channels. None if the frame does not repeat them.
  std::optional<uint32_t> format_bits;
  // A substream of E-AC-3 or DTS-HD, which belongs to the frame before it.
  bool is_substream = false;
};

std::optional<AudioHeader> read_audio_header(Bytes data);

// Codecs whose frames have the same syntax give the same value, and those not listed above none.
AVCodecID frame_syntax_of(AVCodecID codec);

// A transport stream may change a track's codec, and libav then goes on cutting it up as the old
// one. This passes libav's packets on until that happens, and from there finds the frames itself.
class AudioParser {
 public:
  // With `is_unparsed`, libav gives whole PES packets, whose times are exact.
  AudioParser(AVCodecID codec, AVRational time_base, bool is_unparsed);

  // The packets that become ready. Null gives all that are left. Frames that it has found have no
  // duration, and a time only where one is known.
  std::vector<Packet> parse(Packet packet);

 private:
  struct Stamp {
    size_t offset;
    int64_t pts;
    bool follows_jump;
  };

  bool is_one_frame(Bytes packet) const;
  bool holds_other_codec() const;
  void append(const AVPacket& packet);
  void cut_frames(bool is_end, std::vector<Packet>& frames);
  Packet make_frame_packet(size_t offset, size_t size, bool starts_run);

  AVCodecID syntax_;
  int64_t ticks_a_second_;
  bool is_unparsed_;
  bool has_taken_over_;
  bool is_in_step_ = true;    // the next byte should start a frame
  std::vector<Packet> held_;  // libav's packets that are not frames, until it is known why
  std::vector<uint8_t> bytes_;
  std::deque<Stamp> stamps_;
  int64_t latest_pts_ = AV_NOPTS_VALUE;
  int stream_index_ = 0;
  bool has_seen_frame_ = false;
  bool is_corrupt_ = false;
};

}  // namespace headrace::media
