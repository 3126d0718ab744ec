#include "io/media/decoding/key_frame_check.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <numeric>

namespace headrace::media {
namespace {

// Of the luma in the lowest quarter, as damage runs on to the picture's end.
std::vector<uint8_t> samples_of_foot(const AVFrame& frame) {
  constexpr int kAcross = 64;
  constexpr int kDown = 8;
  const AVPixFmtDescriptor* pixels = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  std::vector<uint8_t> samples;
  for (int i = 0; i < kAcross * kDown; ++i) {
    uint16_t sample = 0;
    av_read_image_line(&sample, const_cast<const uint8_t**>(frame.data), frame.linesize, pixels,
                       i % kAcross * frame.width / kAcross,
                       frame.height - 1 - i / kAcross * frame.height / (4 * kDown), 0, 1, 0);
    samples.push_back(static_cast<uint8_t>(sample >> (pixels->comp[0].depth - 8)));
  }
  return samples;
}

bool are_alike(const std::vector<uint8_t>& a, const std::vector<uint8_t>& b) {
  constexpr int kStep = 16;
  const auto differs = [](int one, int other) { return std::abs(one - other) > kStep ? 1 : 0; };
  return a.size() == b.size() &&
         50 * std::transform_reduce(a.begin(), a.end(), b.begin(), 0, std::plus(), differs) <
             std::ssize(a);
}

std::vector<uint8_t> bytes_of_picture(const AVFrame& frame) {
  const auto format = static_cast<AVPixelFormat>(frame.format);
  const int size = check(av_image_get_buffer_size(format, frame.width, frame.height, 1),
                         "a picture is too large");
  std::vector<uint8_t> bytes(size);
  av_image_copy_to_buffer(bytes.data(), size, frame.data, frame.linesize, format, frame.width,
                          frame.height, 1);
  return bytes;
}

// Up to its last slice, which loses `cut` bytes and gains others. Null if that is too short to
// tell.
Packet with_other_ending(const AVPacket& original, const Framing& framing, size_t cut,
                         uint8_t filling) {
  constexpr size_t kShortestSlice = 96;
  std::vector<Bytes> units;
  for (Bytes rest = bytes_of(original), unit; !(unit = framing.next_unit(rest)).empty();)
    units.push_back(framing.trimmed(unit));
  while (!units.empty() && (units.back().empty() || !is_hevc_slice(units.back()))) units.pop_back();
  if (units.empty()) return nullptr;
  Bytes last = units.back();
  // At a constant bit rate, a slice may be stuffed with these.
  constexpr std::array<uint8_t, 3> kZeroWord{0, 0, 3};
  while (last.size() > kZeroWord.size() && std::ranges::equal(last.last(3), kZeroWord))
    last = last.first(last.size() - kZeroWord.size());
  if (last.size() < kShortestSlice) return nullptr;
  const Bytes kept = last.first(last.size() - cut);
  std::vector<uint8_t> slice(kept.size() + kShortestSlice, filling);
  std::ranges::copy(kept, slice.begin());
  units.back() = slice;
  std::vector<uint8_t> packet;
  for (const Bytes unit : units) framing.append(unit, packet);
  return make_packet(packet);
}

}  // namespace

Frame KeyFrameCheck::decode(const LoggedPacket& entry, Packet packet) const {
  auto alone = std::make_shared<LoggedPacket>();
  alone->packet = std::move(packet);
  alone->prior_headers = entry.prior_headers;
  VideoDecoder decoder(setup_,
                       [&] { return std::exchange(alone, std::make_shared<LoggedPacket>()); });
  DecodedPicture picture = decoder.next();
  take_logged_error();
  return picture.damage.is_damaged ? nullptr : std::move(picture.frame);
}

bool KeyFrameCheck::is_damaged(const LoggedPacket& entry) {
  // Where all are key frames, damage lasts for one, and that is no event.
  if (std::exchange(follows_key_frame_, entry.is_access_point) || !entry.is_access_point)
    return false;
  const Frame picture = decode(entry, make_packet(bytes_of(*entry.packet)));
  // The decoder proper will meet the same fault.
  if (!picture) return false;
  std::vector<uint8_t> samples = samples_of_foot(*picture);
  if (has_used_all_bytes_ && are_alike(samples, latest_samples_)) return false;
  const Framing framing(*setup_.parameters);
  if (!framing.can_lengthen_units(bytes_of(*entry.packet))) return false;
  if (!with_other_ending(*entry.packet, framing, 0, 0)) return false;
  const auto gives_the_same = [&](size_t cut, uint8_t filling) {
    const Frame other = decode(entry, with_other_ending(*entry.packet, framing, cut, filling));
    return other && bytes_of_picture(*other) == bytes_of_picture(*picture);
  };
  // In a black bar, one ending may happen to give black too.
  constexpr size_t kLastBytes = 6;
  constexpr std::array<uint8_t, 4> kFillings{0xA5, 0xFF, 0x3B, 0xE2};
  const auto is_ignored = [&](uint8_t filling) { return gives_the_same(kLastBytes, filling); };
  if (std::ranges::all_of(kFillings, is_ignored)) return has_used_all_bytes_;
  if (has_used_all_bytes_ && !gives_the_same(0, kFillings[0])) return true;
  has_used_all_bytes_ = true;
  latest_samples_ = std::move(samples);
  return false;
}

}  // namespace headrace::media
