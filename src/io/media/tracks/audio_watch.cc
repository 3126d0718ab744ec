#include "io/media/tracks/audio_watch.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <array>
#include <cmath>

namespace headrace::media {
namespace {

// From FFmpeg 7 on a change does not state them, so they are read from the packet's tag. 0 if a
// pipe no longer has that.
int flv_channels(AVIOContext* input, const AVPacket& packet) {
  constexpr int kTagHeaderBytes = 11;
  if (input == nullptr || packet.pos < 0) return 0;
  const int64_t place = avio_tell(input);
  if (avio_seek(input, packet.pos + kTagHeaderBytes, SEEK_SET) < 0) return 0;
  const int flags = avio_r8(input);
  avio_seek(input, place, SEEK_SET);
  return (flags & 1) + 1;
}

// A format that lasts for fewer packets is damage.
constexpr size_t kMinRun = 3;

int nearest_dv_rate(const AVPacket& packet, Rational frame_rate) {
  constexpr int kBytesPerPair = 4;
  const double rate = packet.size * frame_rate.value() / kBytesPerPair;
  return std::ranges::min(std::array{32000, 44100, 48000}, {},
                          [&](int candidate) { return std::abs(candidate - rate); });
}

// For the codecs that AudioHeader does not know.
std::optional<uint32_t> format_bits_of(AVCodecID codec, Bytes data) {
  if (data.size() < 12) return {};
  switch (codec) {
    case AV_CODEC_ID_PCM_DVD: return data[1];
    case AV_CODEC_ID_PCM_BLURAY: return data[2] << 8 | (data[3] & 0xC0);
    case AV_CODEC_ID_S302M: return (data[2] & 0xC0) << 8 | (data[3] & 0x30);
    default: return {};
  }
}

}  // namespace

bool may_change_format(AVCodecID codec) { return frame_syntax_of(codec) != AV_CODEC_ID_NONE; }

// libav's own guess for three would make one of them the LFE, which encoders keep only the bass of.
void guess_layout(AVChannelLayout& layout, int channels) {
  av_channel_layout_default(&layout, channels);
  if (channels == 3) av_channel_layout_from_mask(&layout, AV_CH_LAYOUT_SURROUND);
}

bool is_same_format(const AVCodecParameters& a, const AVCodecParameters& b) {
  return a.codec_id == b.codec_id && a.sample_rate == b.sample_rate && a.format == b.format &&
         a.ch_layout.nb_channels == b.ch_layout.nb_channels &&
         (a.codec_id != AV_CODEC_ID_AAC ||
          (a.profile == b.profile && std::ranges::equal(extradata_of(a), extradata_of(b))));
}

void AudioWatch::take(Packet packet, std::deque<TrackPacket>& ready) {
  const bool is_end = packet == nullptr;
  if (setup_.parser) {
    for (Packet& frame : setup_.parser->parse(std::move(packet)))
      take_frame(std::move(frame), ready);
  } else if (!is_end) {
    take_frame(std::move(packet), ready);
  }
  if (is_end) release(held_.size(), ready);
}

void AudioWatch::take_frame(Packet packet, std::deque<TrackPacket>& ready) {
  if (std::optional<Signature> signature = signature_of(*packet);
      signature && signature != latest_) {
    release(held_.size(), ready);
    latest_ = std::move(signature);
  }
  held_.push_back(std::move(packet));
  if (latest_ == signature_) return release(held_.size(), ready);
  if (held_.size() < kMinRun) return;
  const SharedParameters format = decode_format(*latest_);
  if (!format) return release(1, ready);
  // libav's own account has more in it, such as the bit rate.
  format_ = is_same_format(*format, *setup_.declared) ? setup_.declared : format;
  signature_ = latest_;
  release(held_.size(), ready);
}

std::optional<AudioWatch::Signature> AudioWatch::signature_of(const AVPacket& packet) const {
  const AVCodecID codec = setup_.declared->codec_id;
  if (setup_.dv_frame_rate)
    return Signature{.codec = codec, .sample_rate = nearest_dv_rate(packet, *setup_.dv_frame_rate)};
  size_t size = 0;
  // FLV's: flags, then the channels if the first is set, then the rate.
  if (const uint8_t* data = av_packet_get_side_data(&packet, AV_PKT_DATA_PARAM_CHANGE, &size);
      data != nullptr && size >= 8 && !may_change_format(codec) &&
      (data[0] & AV_SIDE_DATA_PARAM_CHANGE_SAMPLE_RATE) != 0) {
    return Signature{.codec = codec,
                     .sample_rate = static_cast<int>(AV_RL32(data + size - 4)),
                     .channels = (data[0] & 1) != 0 ? data[4] : flv_channels(setup_.flv, packet)};
  }
  if (const uint8_t* data = av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
      data != nullptr && codec == AV_CODEC_ID_AAC) {
    return Signature{codec, 0, {data, data + size}};
  }
  if (const std::optional<uint32_t> bits = format_bits_of(codec, bytes_of(packet)))
    return Signature{codec, *bits};
  // Without a parser, a header of another syntax is chance.
  const std::optional<AudioHeader> header = read_audio_header(bytes_of(packet));
  if (!header || !header->format_bits ||
      (!setup_.parser && frame_syntax_of(header->codec) != frame_syntax_of(codec))) {
    return std::nullopt;
  }
  // E-AC-3 may have AC-3 for its core.
  const bool is_core = header->codec == AV_CODEC_ID_AC3 && codec == AV_CODEC_ID_EAC3 &&
                       header->frame_bytes < static_cast<size_t>(packet.size);
  return Signature{is_core ? codec : header->codec, *header->format_bits};
}

SharedParameters AudioWatch::decode_format(const Signature& signature) {
  const AVCodecParameters& declared = *setup_.declared;
  CodecParameters format(allocated(avcodec_parameters_alloc()));
  format->codec_type = AVMEDIA_TYPE_AUDIO;
  format->codec_id = signature.codec;
  if (signature.sample_rate > 0) {
    format->format = declared.format;
    format->sample_rate = signature.sample_rate;
    av_channel_layout_default(&format->ch_layout, signature.channels > 0
                                                      ? signature.channels
                                                      : declared.ch_layout.nb_channels);
    return format;
  }
  if (signature.codec == declared.codec_id) format = copy_parameters(declared);
  if (!signature.extradata.empty()) set_extradata(*format, signature.extradata);
  if (avcodec_find_decoder(format->codec_id) == nullptr) return nullptr;
  const CodecContext decoder = make_decoder(*format, setup_.time_base);
  if (avcodec_open2(decoder.get(), nullptr, nullptr) < 0) return nullptr;
  int samples = 0;
  const Frame frame = make_frame();
  for (const Packet& packet : held_) {
    if (avcodec_send_packet(decoder.get(), packet.get()) < 0) continue;
    while (avcodec_receive_frame(decoder.get(), frame.get()) >= 0) samples = frame->nb_samples;
  }
  take_logged_error();
  if (samples == 0) return nullptr;
  check(avcodec_parameters_from_context(format.get(), decoder.get()), "cannot describe a track");
  if (frame_syntax_of(format->codec_id) != AV_CODEC_ID_NONE) format->frame_size = samples;
  frame_ticks_ = av_rescale_q(samples, {1, std::max(format->sample_rate, 1)}, setup_.time_base);
  return format;
}

void AudioWatch::release(size_t count, std::deque<TrackPacket>& ready) {
  for (; count > 0; --count, held_.pop_front()) {
    if (setup_.parser) correct_times(*held_.front());
    ready.push_back({std::move(held_.front()), format_});
  }
}

// Most frames of a transport stream have no time. libav counts on from the latest that has one, and
// may do so at the old rate.
void AudioWatch::correct_times(AVPacket& packet) {
  const bool is_guessed = packet.pts != AV_NOPTS_VALUE && guessed_pts_ != AV_NOPTS_VALUE &&
                          std::abs(packet.pts - guessed_pts_) <= 1;
  const bool is_wrong = frame_ticks_ > 0 && std::abs(packet.duration - frame_ticks_) > 1;
  guessed_pts_ =
      is_wrong && packet.pts != AV_NOPTS_VALUE ? packet.pts + packet.duration : AV_NOPTS_VALUE;
  if (is_wrong) packet.duration = frame_ticks_;
  if (is_guessed) packet.pts = packet.dts = AV_NOPTS_VALUE;
}

}  // namespace headrace::media
