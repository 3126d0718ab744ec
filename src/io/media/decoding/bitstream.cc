#include "io/media/decoding/bitstream.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace headrace::media {
namespace {

constexpr std::array<uint8_t, 3> kStartCode{0, 0, 1};

// The size of `data` if it is not there.
size_t offset_of(Bytes pattern, Bytes data) {
  if (data.empty()) return 0;
  const void* found = memmem(data.data(), data.size(), pattern.data(), pattern.size());
  return found != nullptr ? static_cast<const uint8_t*>(found) - data.data() : data.size();
}

// What follows the first long run of zeros; empty if nothing does.
Bytes after_zeros(Bytes data) {
  constexpr std::array<uint8_t, 16> kZeros{};
  data = data.subspan(offset_of(kZeros, data));
  return {std::ranges::find_if(data, [](uint8_t byte) { return byte != 0; }), data.end()};
}

// Reads a video object layer of ISO/IEC 14496-2, 6.2.3.
bool is_interlaced_and_reordered(BitReader layer) {
  enum { kOwnAspect = 15, kBufferBits = 79, kRectangular = 0 };
  layer.bits(9);
  if (layer.bits(1) == 1) layer.bits(7);
  if (layer.bits(4) == kOwnAspect) layer.bits(16);
  if (layer.bits(1) == 1) {
    layer.bits(2);
    const bool is_low_delay = layer.bits(1) == 1;
    if (is_low_delay) return false;
    if (layer.bits(1) == 1) layer.bits(kBufferBits);
  }
  if (layer.bits(2) != kRectangular) return false;
  layer.bits(1);
  const uint32_t ticks_per_second = layer.bits(16);
  layer.bits(1);
  if (layer.bits(1) == 1) layer.bits(std::max<int>(std::bit_width(ticks_per_second - 1), 1));
  layer.bits(29);  // the size
  return layer.bits(1) == 1;
}

}  // namespace

bool ends_before_slices(Bytes packet) {
  enum { kPicture = 0x00, kLastSlice = 0xAF };
  bool has_picture = false;
  for (Bytes unit; !(unit = Framing().next_unit(packet)).empty();) {
    if (unit[0] != kPicture && unit[0] <= kLastSlice) return false;
    has_picture = has_picture || unit[0] == kPicture;
  }
  return has_picture;
}

bool allows_interlaced_b_pictures(Bytes data) {
  enum { kFirstLayer = 0x20, kLastLayer = 0x2F, kPicture = 0xB6 };
  for (Bytes unit; !(unit = Framing().next_unit(data)).empty() && unit[0] != kPicture;) {
    if (unit[0] >= kFirstLayer && unit[0] <= kLastLayer)
      return is_interlaced_and_reordered(BitReader(unit.subspan(1)));
  }
  return false;
}

bool is_mpeg2(AVCodecID codec) {
  return codec == AV_CODEC_ID_MPEG2VIDEO || codec == AV_CODEC_ID_MPEG1VIDEO;
}

Framing::Framing(const AVCodecParameters& parameters) {
  // The records of ISO/IEC 14496-15, which cannot begin as a start code does.
  const Bytes record = extradata_of(parameters);
  if (parameters.codec_id == AV_CODEC_ID_H264 && record.size() > 4 && record[0] == 1)
    length_bytes_ = (record[4] & 3) + 1;
  if (parameters.codec_id == AV_CODEC_ID_HEVC && record.size() > 21 &&
      (record[0] != 0 || record[1] != 0 || record[2] > 1)) {
    length_bytes_ = (record[21] & 3) + 1;
  }
}

Bytes Framing::next_unit(Bytes& rest) const {
  if (has_start_codes()) {
    rest = rest.subspan(std::min(offset_of(kStartCode, rest) + kStartCode.size(), rest.size()));
    return rest;
  }
  if (rest.size() <= length_bytes_) return {};
  size_t length = 0;
  for (const uint8_t byte : rest.first(length_bytes_)) length = length << 8 | byte;
  const Bytes unit = rest.subspan(length_bytes_, std::min(length, rest.size() - length_bytes_));
  rest = rest.subspan(length_bytes_ + unit.size());
  return unit;
}

Bytes Framing::trimmed(Bytes unit) const {
  if (has_start_codes()) unit = unit.first(offset_of(kStartCode, unit));
  while (!unit.empty() && unit.back() == 0) unit = unit.first(unit.size() - 1);
  return unit;
}

void Framing::append(Bytes unit, std::vector<uint8_t>& packet) const {
  if (has_start_codes()) packet.insert(packet.end(), kStartCode.begin(), kStartCode.end());
  for (size_t i = length_bytes_; i-- > 0;)
    packet.push_back(static_cast<uint8_t>(unit.size() >> (8 * i)));
  packet.insert(packet.end(), unit.begin(), unit.end());
}

bool Framing::can_lengthen_units(Bytes packet) const {
  if (has_start_codes()) return !next_unit(packet).empty();
  while (length_bytes_ == 4 && packet.size() > length_bytes_) {
    const size_t length = AV_RB32(packet.data());
    if (length == 0 || next_unit(packet).size() != length) return false;
  }
  return packet.empty();
}

std::vector<uint8_t> Framing::with_ones_after_slices(Bytes packet) const {
  constexpr size_t kOnes = 1024;
  std::vector<uint8_t> padded;
  std::vector<uint8_t> slice;
  for (Bytes unit; !(unit = next_unit(packet)).empty();) {
    const bool is_slice = is_hevc_slice(unit);
    unit = trimmed(unit);
    slice.assign(unit.begin(), unit.end());
    if (is_slice) slice.resize(slice.size() + kOnes, 0xFF);
    append(slice, padded);
  }
  return padded;
}

bool Framing::has_blank_stretch(Bytes packet) const {
  if (has_start_codes()) {
    // Zeros may pad a unit, up to the next start code.
    do {
      packet = after_zeros(packet);
    } while (!packet.empty() && packet.front() == 1);
    return !packet.empty();
  }
  for (Bytes unit; !(unit = next_unit(packet)).empty();) {
    if (!after_zeros(unit).empty()) return true;
  }
  return std::ranges::any_of(packet, [](uint8_t byte) { return byte != 0; });
}

uint32_t BitReader::bit() {
  while (bits_left_ == 0) {
    if (rest_.empty()) return 1;
    byte_ = rest_.front();
    rest_ = rest_.subspan(1);
    const bool is_escape = zeros_in_a_row_ >= 2 && byte_ == 3;
    zeros_in_a_row_ = byte_ == 0 ? zeros_in_a_row_ + 1 : 0;
    if (!is_escape) bits_left_ = 8;
  }
  return (byte_ >> --bits_left_) & 1;
}

uint32_t BitReader::bits(int count) {
  uint32_t value = 0;
  for (int i = 0; i < count; ++i) value = value << 1 | bit();
  return value;
}

uint32_t BitReader::golomb() {
  int zeros = 0;
  while (zeros < 31 && bit() == 0) ++zeros;
  return (uint32_t{1} << zeros) - 1 + bits(zeros);
}

}  // namespace headrace::media
