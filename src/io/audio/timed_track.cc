#include "io/audio/timed_track.h"

#include <cmath>

#include "base/error.h"
#include "io/audio/sound_tracks.h"

namespace headrace::audio {
namespace {

template <class Sample>
void interleave_as_floats(const AVFrame& frame, float zero, float scale, float* to) {
  const int channels = frame.ch_layout.nb_channels;
  const bool is_planar = av_sample_fmt_is_planar(static_cast<AVSampleFormat>(frame.format)) != 0;
  for (int channel = 0; channel < channels; ++channel) {
    const auto* from =
        reinterpret_cast<const Sample*>(frame.extended_data[is_planar ? channel : 0]);
    for (int64_t n = 0; n < frame.nb_samples; ++n) {
      const Sample value = from[is_planar ? n : n * channels + channel];
      to[n * channels + channel] = (static_cast<float>(value) - zero) * scale;
    }
  }
}

// libswresample stops at 64 channels.
std::vector<float> floats_of(const AVFrame& frame) {
  std::vector<float> samples(static_cast<size_t>(frame.nb_samples) * frame.ch_layout.nb_channels);
  float* to = samples.data();
  switch (av_get_packed_sample_fmt(static_cast<AVSampleFormat>(frame.format))) {
    case AV_SAMPLE_FMT_U8: interleave_as_floats<uint8_t>(frame, 128, 0x1p-7F, to); break;
    case AV_SAMPLE_FMT_S16: interleave_as_floats<int16_t>(frame, 0, 0x1p-15F, to); break;
    case AV_SAMPLE_FMT_S32: interleave_as_floats<int32_t>(frame, 0, 0x1p-31F, to); break;
    case AV_SAMPLE_FMT_S64: interleave_as_floats<int64_t>(frame, 0, 0x1p-63F, to); break;
    case AV_SAMPLE_FMT_DBL: interleave_as_floats<double>(frame, 0, 1, to); break;
    default: interleave_as_floats<float>(frame, 0, 1, to);
  }
  return samples;
}

}  // namespace

TimedTrack::TimedTrack(const AVStream& stream, double latest_seconds)
    : stream_(&stream),
      channels_(stream.codecpar->ch_layout.nb_channels),
      rate_(stream.codecpar->sample_rate),
      tick_(av_q2d(stream.time_base) * rate_),
      latest_(latest_seconds * rate_),
      decoder_(media::make_decoder(*stream.codecpar, stream.time_base)) {
  if (channels_ < 1 || rate_ < 1 || !(tick_ > 0))
    throw Error("its sound track is empty, or has a damaged header");
  // Silence is better than what a decoder makes of a damaged packet.
  decoder_->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
  media::check(avcodec_open2(decoder_.get(), nullptr, nullptr), "its sound cannot be decoded");
}

void TimedTrack::decode(const AVPacket* packet) {
  const bool is_cut = packet != nullptr && (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
  int status = is_cut ? AVERROR_INVALIDDATA : avcodec_send_packet(decoder_.get(), packet);
  while (status >= 0 && (status = avcodec_receive_frame(decoder_.get(), frame_.get())) >= 0) {
    if (frame_->ch_layout.nb_channels == channels_ && frame_->sample_rate == rate_) {
      add(*frame_);
    } else {
      lose(frame_->best_effort_timestamp);
    }
  }
  if (status != AVERROR(EAGAIN) && status != AVERROR_EOF && packet != nullptr) lose(packet->pts);
}

void TimedTrack::move_out(int64_t first, int64_t count, float* to, int width) {
  first -= delay_;
  for (; !pieces_.empty() && pieces_.front().first < first + count; pieces_.pop_front()) {
    const auto& [start, samples] = pieces_.front();
    const int64_t stop = start + std::ssize(samples) / channels_;
    for (int64_t n = std::max(start, first); n < std::min(stop, first + count); ++n)
      std::copy_n(&samples[(n - start) * channels_], channels_, to + (n - first) * width);
    if (stop > first + count) break;
    held_values_ -= samples.size();
  }
}

std::optional<TimedTrack::Range> TimedTrack::take_jump_before(int64_t end) {
  if (jumps_.empty() || jumps_.front().first + delay_ >= end) return std::nullopt;
  const auto [from, to] = jumps_.front();
  jumps_.pop_front();
  return Range{from + delay_, to + delay_};
}

std::optional<double> TimedTrack::time_of(int64_t ticks) const {
  return ticks != AV_NOPTS_VALUE ? std::optional(static_cast<double>(ticks) * tick_) : std::nullopt;
}

void TimedTrack::lose(int64_t ticks) {
  has_lost_packets_ = true;
  if (!start_) start_ = next_time_ = time_of(ticks);
}

void TimedTrack::add(const AVFrame& frame) {
  const std::optional<double> time = time_of(frame.best_effort_timestamp);
  if (!start_) start_ = time.value_or(0);
  const int64_t jump = time && next_time_ ? jump_to(*time, *time - *next_time_, frame) : 0;
  // Fragmented MP4 has no edit list, and stretches the encoder's first packet instead.
  const bool follows_priming = end_ == frame.nb_samples && is_lossy(*stream_);
  const bool is_reset = time && next_time_ && std::abs(*time - *next_time_) > rate_;
  if (((jump != 0 || is_reset) && !follows_priming) || has_lost_packets_)
    jumps_.emplace_back(end_, end_ + jump);
  has_lost_packets_ = false;
  pieces_.push_back({end_ + jump, floats_of(frame)});
  held_values_ += pieces_.back().samples.size();
  end_ += jump + frame.nb_samples;
  next_time_ = time ? std::optional(*time + frame.nb_samples) : std::nullopt;
}

int64_t TimedTrack::jump_to(double time, double step, const AVFrame& frame) const {
  constexpr double kMaxJitterSeconds = 0.015;
  constexpr double kMaxGapSeconds = 3600;
  // Vorbis is stamped by blocks that overlap, and whose lengths vary.
  constexpr double kLongestVorbisBlock = 4096;
  const double length = frame.nb_samples;
  const double jitter = decoder_->codec_id == AV_CODEC_ID_VORBIS
                            ? kLongestVorbisBlock / 2
                            : std::min(length / 2, kMaxJitterSeconds * rate_);
  // Further back or ahead, the clock was set anew.
  if (std::abs(step) <= std::max(jitter, 1.5 * tick_) || step < -rate_ ||
      step > kMaxGapSeconds * rate_ || time > latest_)
    return 0;
  // Whole packets are lost, and their length is more exact than Matroska's milliseconds.
  const double packets = std::round(step / length) * length;
  return std::llround(std::abs(packets - step) <= tick_ ? packets : step);
}

}  // namespace headrace::audio
