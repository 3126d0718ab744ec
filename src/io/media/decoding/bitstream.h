#pragma once

// The outer layer of MPEG-1, MPEG-2, MPEG-4, H.264 and HEVC packets.

#include <span>
#include <vector>

#include "io/media/libav.h"

namespace headrace::media {

using Bytes = std::span<const uint8_t>;

inline Bytes bytes_of(const AVPacket& packet) {
  return {packet.data, static_cast<size_t>(packet.size)};
}

inline Bytes extradata_of(const AVCodecParameters& parameters) {
  return {parameters.extradata, static_cast<size_t>(parameters.extradata_size)};
}

bool is_mpeg2(AVCodecID codec);
inline bool is_hevc_slice(Bytes unit) { return ((unit[0] >> 1) & 63) < 32; }

// Whether an MPEG-1 or MPEG-2 packet starts a picture, and has none of its slices.
bool ends_before_slices(Bytes packet);
// Whether the MPEG-4 headers at the start of `data` allow interlaced B pictures.
bool allows_interlaced_b_pictures(Bytes data);

// How a stream's packets are divided into units: by start codes, or by lengths.
class Framing {
 public:
  Framing() = default;  // by start codes
  explicit Framing(const AVCodecParameters& parameters);

  bool has_start_codes() const { return length_bytes_ == 0; }
  // Takes the next unit off `rest`; empty at the end. With start codes it runs on to the end of the
  // packet until it is trimmed(), which means reading the whole of it.
  Bytes next_unit(Bytes& rest) const;
  Bytes trimmed(Bytes unit) const;
  void append(Bytes unit, std::vector<uint8_t>& packet) const;

  // Whether its units are whole, and their lengths have room to grow.
  bool can_lengthen_units(Bytes packet) const;
  // A packet of HEVC with ones after each slice, which a decoder reaches only if damage has led it
  // astray. They make it end the slice or log an error. On libav's zeros, it would go on in
  // silence.
  std::vector<uint8_t> with_ones_after_slices(Bytes packet) const;

  // Zeros where the syntax allows none, as a bad sector or an unfinished download leaves them.
  bool has_blank_stretch(Bytes packet) const;

 private:
  size_t length_bytes_ = 0;
};

// Reads the fields of an H.264 or HEVC unit. Past the end, all bits are ones.
class BitReader {
 public:
  explicit BitReader(Bytes unit) : rest_(unit) {}

  bool has_more() const { return !rest_.empty(); }
  uint32_t bits(int count);
  uint32_t golomb();

 private:
  uint32_t bit();

  Bytes rest_;
  int zeros_in_a_row_ = 0;
  uint8_t byte_ = 0;
  int bits_left_ = 0;
};

}  // namespace headrace::media
