#include "io/media/tracks/audio_parser.h"

#include <algorithm>
#include <array>
#include <utility>

extern "C" {
#include <libavutil/intreadwrite.h>
}

namespace headrace::media {
namespace {

// ISO/IEC 11172-3 and 13818-3, layers II and III.
std::optional<AudioHeader> read_mpeg_header(Bytes data) {
  constexpr std::array<std::array<int, 15>, 3> kKilobits{{
      {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
      {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
      {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
  }};
  constexpr std::array kRates{44100, 48000, 32000};
  const int version = data[1] >> 3 & 3;
  const int layer = 4 - (data[1] >> 1 & 3);
  const int bit_rate = data[2] >> 4;
  const int rate = data[2] >> 2 & 3;
  if (version == 1 || layer == 1 || bit_rate == 0 || bit_rate == 15 || rate == 3) return {};
  const int halvings = version == 3 ? 0 : version == 2 ? 1 : 2;
  const int samples = layer == 3 && halvings > 0 ? 576 : 1152;
  const int kilobits = kKilobits.at(halvings > 0 ? 2 : layer - 2).at(bit_rate);
  const int bytes = samples * 125 * kilobits / (kRates.at(rate) >> halvings) + (data[2] >> 1 & 1);
  const bool is_mono = data[3] >> 6 == 3;
  return AudioHeader{layer == 2 ? AV_CODEC_ID_MP2 : AV_CODEC_ID_MP3, static_cast<size_t>(bytes),
                     version << 3 | rate << 1 | (is_mono ? 1 : 0)};
}

// ATSC A/52.
std::optional<AudioHeader> read_ac3_header(Bytes data) {
  constexpr std::array kKilobits{32,  40,  48,  56,  64,  80,  96,  112, 128, 160,
                                 192, 224, 256, 320, 384, 448, 512, 576, 640};
  constexpr std::array kRates{48000, 44100, 32000};
  const int version = data[5] >> 3;
  if (version > 16) return {};
  if (version > 10) {
    const size_t words = ((data[2] & 7) << 8 | data[3]) + 1;
    const bool is_substream = data[2] >> 6 == 1 || (data[2] >> 3 & 7) != 0;
    return AudioHeader{AV_CODEC_ID_EAC3, 2 * words, data[4], is_substream};
  }
  const int rate = data[4] >> 6;
  const size_t size_code = data[4] & 63;
  if (rate == 3 || size_code / 2 >= kKilobits.size()) return {};
  const size_t words =
      kKilobits.at(size_code / 2) * 96000 / kRates.at(rate) + (rate == 1 ? size_code % 2 : 0);
  // Up to three fields of two bits stand between the channel mode and the LFE flag.
  const int mode = data[6] >> 5;
  const int fields = (mode % 2 == 1 && mode != 1 ? 1 : 0) + (mode >= 4 || mode == 2 ? 1 : 0);
  const int lfe = data[6] >> (4 - 2 * fields) & 1;
  return AudioHeader{AV_CODEC_ID_AC3, 2 * words, rate << 4 | mode << 1 | lfe};
}

// ISO/IEC 14496-3.
std::optional<AudioHeader> read_adts_header(Bytes data) {
  if (data[1] >> 4 != 15 || (data[2] >> 2 & 15) > 12) return {};
  const size_t bytes = (data[3] & 3) << 11 | data[4] << 3 | data[5] >> 5;
  return AudioHeader{AV_CODEC_ID_AAC, bytes, (data[2] & 0xFD) << 2 | data[3] >> 6};
}

AudioHeader read_loas_header(Bytes data) {
  AudioHeader header{AV_CODEC_ID_AAC_LATM, size_t{3} + ((data[1] & 31) << 8 | data[2])};
  if (data[3] >> 7 == 0) header.format_bits = data[5] << 8 | data[6];
  return header;
}

// ETSI TS 102 114: a core frame, or an extension substream.
std::optional<AudioHeader> read_dts_header(Bytes data) {
  if (data.size() < AudioHeader::kBytes) return {};
  const uint64_t bits = AV_RB64(data.data() + 3);
  if (AV_RB32(data.data()) == 0x7FFE8001) {
    return AudioHeader{AV_CODEC_ID_DTS, (bits >> 28 & 0x3FFF) + 1,
                       static_cast<uint32_t>(bits & 0x0FFC0006)};
  }
  if (AV_RB32(data.data()) != 0x64582025) return {};
  const bool is_long = (bits >> 45 & 1) != 0;
  return AudioHeader{
      AV_CODEC_ID_DTS, (is_long ? bits >> 13 & 0xFFFFF : bits >> 21 & 0xFFFF) + 1, {}, true};
}

}  // namespace

std::optional<AudioHeader> read_audio_header(Bytes data) {
  constexpr size_t kShortestFrame = 8;
  if (data.size() < kShortestFrame) return {};
  std::optional<AudioHeader> header = read_dts_header(data);
  if (data[0] == 0x0B && data[1] == 0x77) header = read_ac3_header(data);
  if (data[0] == 0x56 && data[1] >> 5 == 7) header = read_loas_header(data);
  if (data[0] == 0xFF && data[1] >> 5 == 7)
    header = (data[1] & 6) == 0 ? read_adts_header(data) : read_mpeg_header(data);
  return header && header->frame_bytes >= kShortestFrame ? header : std::nullopt;
}

AVCodecID frame_syntax_of(AVCodecID codec) {
  if (codec == AV_CODEC_ID_MP2 || codec == AV_CODEC_ID_MP3) return AV_CODEC_ID_MP2;
  if (codec == AV_CODEC_ID_AC3 || codec == AV_CODEC_ID_EAC3) return AV_CODEC_ID_AC3;
  const bool is_known =
      codec == AV_CODEC_ID_AAC || codec == AV_CODEC_ID_AAC_LATM || codec == AV_CODEC_ID_DTS;
  return is_known ? codec : AV_CODEC_ID_NONE;
}

namespace {

// More than three of the longest frames.
constexpr size_t kRunBytes = 32 << 10;

enum class Run { no, yes, cut_off };

// One header may be chance; three in a row are not.
Run find_run(Bytes data) {
  std::optional<AVCodecID> syntax;
  for (int frames = 0; frames < 3; ++frames) {
    if (data.size() < AudioHeader::kBytes) return Run::cut_off;
    const std::optional<AudioHeader> header = read_audio_header(data);
    if (!header || (syntax && *syntax != frame_syntax_of(header->codec))) return Run::no;
    syntax = frame_syntax_of(header->codec);
    data = data.subspan(std::min(header->frame_bytes, data.size()));
  }
  return Run::yes;
}

// With its substreams.
size_t whole_frame_bytes(Bytes data, const AudioHeader& header) {
  size_t size = header.frame_bytes;
  while (size < data.size()) {
    const std::optional<AudioHeader> next = read_audio_header(data.subspan(size));
    if (!next || !next->is_substream) break;
    size += next->frame_bytes;
  }
  return size;
}

}  // namespace

AudioParser::AudioParser(AVCodecID codec, AVRational time_base, bool is_unparsed)
    : syntax_(frame_syntax_of(codec)),
      ticks_a_second_(to_ticks(std::chrono::seconds(1), time_base)),
      is_unparsed_(is_unparsed),
      has_taken_over_(is_unparsed) {}

std::vector<Packet> AudioParser::parse(Packet packet) {
  const bool is_end = packet == nullptr;
  if (!has_taken_over_) {
    const bool is_regular = is_end || is_one_frame(bytes_of(*packet));
    if (!is_regular) append(*packet);
    if (!is_end) held_.push_back(std::move(packet));
    has_taken_over_ = !is_regular && holds_other_codec();
    if (!has_taken_over_) {
      if (!is_regular && bytes_.size() < kRunBytes) return {};
      // So much that is no frame is a codec that cannot be found, and must not pass for sound.
      if (has_seen_frame_ && bytes_.size() >= kRunBytes / 2)
        held_.front()->flags |= AV_PKT_FLAG_CORRUPT;
      has_seen_frame_ = has_seen_frame_ || is_regular;
      bytes_.clear();
      stamps_.clear();
      return std::exchange(held_, {});
    }
    held_.clear();
  } else if (!is_end) {
    append(*packet);
  }
  std::vector<Packet> frames;
  cut_frames(is_end, frames);
  return frames;
}

bool AudioParser::is_one_frame(Bytes packet) const {
  const std::optional<AudioHeader> header = read_audio_header(packet);
  return header && frame_syntax_of(header->codec) == syntax_ &&
         whole_frame_bytes(packet, *header) == packet.size();
}

bool AudioParser::holds_other_codec() const {
  for (Bytes rest = bytes_; !rest.empty(); rest = rest.subspan(1)) {
    const std::optional<AudioHeader> header = read_audio_header(rest);
    if (header && frame_syntax_of(header->codec) != syntax_ && find_run(rest) == Run::yes)
      return true;
  }
  return false;
}

void AudioParser::append(const AVPacket& packet) {
  if (packet.pts != AV_NOPTS_VALUE) {
    const bool follows_jump =
        latest_pts_ == AV_NOPTS_VALUE || std::abs(packet.pts - latest_pts_) > ticks_a_second_;
    stamps_.push_back({bytes_.size(), packet.pts, follows_jump});
    latest_pts_ = packet.pts;
  }
  bytes_.insert(bytes_.end(), packet.data, packet.data + packet.size);
  stream_index_ = packet.stream_index;
  is_corrupt_ = is_corrupt_ || (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
}

void AudioParser::cut_frames(bool is_end, std::vector<Packet>& frames) {
  size_t at = 0;
  while (bytes_.size() - at >= AudioHeader::kBytes) {
    const Bytes rest = Bytes(bytes_).subspan(at);
    const std::optional<AudioHeader> header = read_audio_header(rest);
    const bool goes_on = is_in_step_ && header && frame_syntax_of(header->codec) == syntax_;
    const Run run = goes_on ? Run::yes : find_run(rest);
    if (run == Run::cut_off && !is_end) break;
    if (run != Run::yes) {
      is_in_step_ = false;
      ++at;
      continue;
    }
    // Only the next header tells whether a substream follows.
    const size_t size = whole_frame_bytes(rest, *header);
    if (size + (is_end ? 0 : AudioHeader::kBytes) > rest.size()) break;
    frames.push_back(make_frame_packet(at, size, !goes_on));
    syntax_ = frame_syntax_of(header->codec);
    is_in_step_ = true;
    at += size;
  }
  bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<ptrdiff_t>(at));
  for (Stamp& stamp : stamps_) stamp.offset -= std::min(stamp.offset, at);
  while (stamps_.size() > 1 && stamps_[1].offset == 0) stamps_.pop_front();
}

Packet AudioParser::make_frame_packet(size_t offset, size_t size, bool starts_run) {
  Packet frame = make_packet(Bytes(bytes_).subspan(offset, size));
  frame->stream_index = stream_index_;
  frame->flags = AV_PKT_FLAG_KEY | (std::exchange(is_corrupt_, false) ? AV_PKT_FLAG_CORRUPT : 0);
  // A time is that of the first frame that starts in its packet. Those of a parser that cuts in the
  // wrong places are rough, and are used only where counting frames would be worse.
  for (; !stamps_.empty() && stamps_.front().offset <= offset; stamps_.pop_front()) {
    if (is_unparsed_ || starts_run || stamps_.front().follows_jump)
      frame->pts = frame->dts = stamps_.front().pts;
  }
  return frame;
}

}  // namespace headrace::media
