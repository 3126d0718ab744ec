#pragma once

#include <optional>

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

}  // namespace headrace::media
