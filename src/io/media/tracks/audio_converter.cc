#include "io/media/tracks/track.h"

extern "C" {
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>
}

#include <algorithm>
#include <array>
#include <deque>
#include <optional>

#include "base/error.h"
#include "io/media/tracks/audio_watch.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

constexpr std::string_view kFailure = "cannot convert the sound";
constexpr Time kLongestFill = std::chrono::hours(1);

// The smallest of `choices` that is at least `wanted`, or else the largest.
template <class Value, class Size>
const Value& fitting(std::span<const Value> choices, int wanted, Size size) {
  return *std::min_element(choices.begin(), choices.end(), [&](const Value& a, const Value& b) {
    return std::pair(size(a) < wanted, std::abs(size(a) - wanted)) <
           std::pair(size(b) < wanted, std::abs(size(b) - wanted));
  });
}

void choose_layout(AVChannelLayout& layout, const AVChannelLayout& source, const AVCodec& codec) {
  if (source.order == AV_CHANNEL_ORDER_UNSPEC) {
    guess_layout(layout, source.nb_channels);
  } else {
    check(av_channel_layout_copy(&layout, &source), kFailure);
  }
  // Opus takes these layouts only. AAC can describe others, but few players follow that.
  constexpr std::array<uint64_t, 8> kOpusLayouts{
      AV_CH_LAYOUT_MONO,    AV_CH_LAYOUT_STEREO,       AV_CH_LAYOUT_SURROUND,
      AV_CH_LAYOUT_QUAD,    AV_CH_LAYOUT_5POINT0_BACK, AV_CH_LAYOUT_5POINT1_BACK,
      AV_CH_LAYOUT_6POINT1, AV_CH_LAYOUT_7POINT1};
  constexpr std::array<uint64_t, 8> kAacLayouts{
      AV_CH_LAYOUT_MONO,    AV_CH_LAYOUT_STEREO,       AV_CH_LAYOUT_SURROUND,
      AV_CH_LAYOUT_4POINT0, AV_CH_LAYOUT_5POINT0_BACK, AV_CH_LAYOUT_5POINT1_BACK,
      AV_CH_LAYOUT_7POINT1, AV_CH_LAYOUT_7POINT1};
  if (codec.id == AV_CODEC_ID_OPUS || codec.id == AV_CODEC_ID_AAC) {
    // With fewer than six channels the LFE would be dropped, and a pair at the back joined.
    const bool has_lfe = av_channel_layout_subset(&layout, AV_CH_LOW_FREQUENCY) != 0;
    const bool has_back_pair =
        av_channel_layout_subset(&layout, AV_CH_BACK_LEFT | AV_CH_SIDE_LEFT) != 0;
    const int least = has_lfe ? 6 : has_back_pair && codec.id == AV_CODEC_ID_AAC ? 5 : 1;
    const auto& layouts = codec.id == AV_CODEC_ID_AAC ? kAacLayouts : kOpusLayouts;
    av_channel_layout_uninit(&layout);
    av_channel_layout_from_mask(&layout, layouts.at(std::clamp(source.nb_channels, least, 8) - 1));
  }
  const auto choices = channel_layouts(codec);
  const auto is_same = [&](const AVChannelLayout& choice) {
    return av_channel_layout_compare(&choice, &layout) == 0;
  };
  if (choices.empty() || std::any_of(choices.begin(), choices.end(), is_same)) return;
  const auto channels = [](const AVChannelLayout& choice) { return choice.nb_channels; };
  check(av_channel_layout_copy(&layout, &fitting(choices, source.nb_channels, channels)), kFailure);
}

CodecContext configure_encoder(const AVCodec& codec, const InputTrack& source,
                               const Container& container, bool is_pair) {
  int rate = 0;
  int sample_size = 0;
  for (const SharedParameters& format : source.formats) {
    rate = std::max(rate, format->sample_rate);
    sample_size =
        std::max(sample_size, av_get_bytes_per_sample(static_cast<AVSampleFormat>(format->format)));
  }
  CodecContext encoder = make_encoder(codec, *container.format);
  encoder->sample_fmt = fitting(sample_formats(codec), sample_size, av_get_bytes_per_sample);
  encoder->sample_rate = container.sample_rate != 0 ? container.sample_rate : rate;
  if (const auto rates = sample_rates(codec); !rates.empty()) {
    encoder->sample_rate = fitting(rates, encoder->sample_rate, std::identity());
  }
  if (is_pair || container.channels != 0) {
    av_channel_layout_default(&encoder->ch_layout, is_pair ? 2 : container.channels);
  } else {
    choose_layout(encoder->ch_layout, widest_format(source)->ch_layout, codec);
  }
  encoder->time_base = {1, encoder->sample_rate};
  // Such a codec is used only by name.
  encoder->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;
  return encoder;
}

CodecContext open_encoder(const AVCodec& codec, const InputTrack& source,
                          const Container& container, bool is_pair) {
  // Some encoders refuse a bit rate that is high for the sample rate.
  for (int halvings = 0;; ++halvings) {
    CodecContext encoder = configure_encoder(codec, source, container, is_pair);
    if (codec.id != AV_CODEC_ID_DTS)
      encoder->bit_rate = std::min(128'000 * encoder->ch_layout.nb_channels, 640'000) >> halvings;
    const int status = avcodec_open2(encoder.get(), nullptr, nullptr);
    if (status < 0 && halvings < 3) continue;
    check(status,
          fmt::format("cannot convert {} to {}", source.label(), avcodec_get_name(codec.id)));
    return encoder;
  }
}

// Channels that the frame lacks are silent.
Frame pair_of(const AVFrame& frame, int first) {
  const auto format = static_cast<AVSampleFormat>(frame.format);
  const int channels = frame.ch_layout.nb_channels;
  const size_t size = av_get_bytes_per_sample(format);
  const bool is_planar = av_sample_fmt_is_planar(format) != 0;
  Frame pair = make_frame();
  pair->format = av_get_planar_sample_fmt(format);
  pair->sample_rate = frame.sample_rate;
  pair->nb_samples = frame.nb_samples;
  av_channel_layout_default(&pair->ch_layout, 2);
  check(av_frame_get_buffer(pair.get(), 0), kFailure);
  av_samples_set_silence(pair->data, 0, frame.nb_samples, 2, av_get_planar_sample_fmt(format));
  for (int channel = first; channel < std::min(first + 2, channels); ++channel) {
    const uint8_t* from = is_planar ? frame.extended_data[channel] : frame.data[0] + channel * size;
    for (int i = 0; i < frame.nb_samples; ++i)
      std::copy_n(from + i * size * (is_planar ? 1 : channels), size,
                  pair->data[channel - first] + i * size);
  }
  return pair;
}

Frame make_samples(const AVCodecContext& encoder, int count) {
  Frame frame = make_frame();
  frame->format = encoder.sample_fmt;
  frame->sample_rate = encoder.sample_rate;
  frame->nb_samples = count;
  check(av_channel_layout_copy(&frame->ch_layout, &encoder.ch_layout), kFailure);
  if (count > 0) check(av_frame_get_buffer(frame.get(), 0), kFailure);
  return frame;
}

Frame make_silence(const AVCodecContext& encoder, int count) {
  Frame frame = make_samples(encoder, count);
  av_samples_set_silence(frame->extended_data, 0, count, encoder.ch_layout.nb_channels,
                         encoder.sample_fmt);
  return frame;
}

class AudioConverter final : public Track {
 public:
  // With `pair`, it takes only that channel and the next.
  AudioConverter(Muxer& muxer, const InputTrack& source, const AVCodec& codec,
                 const IoContext& context, std::optional<int> pair = {})
      : muxer_(muxer),
        context_(context),
        label_(source.label()),
        max_channels_(widest_format(source)->ch_layout.nb_channels),
        pair_(pair),
        encoder_(open_encoder(codec, source, muxer.container(), pair.has_value())),
        resampler_(allocated(swr_alloc())),
        waiting_(allocated(
            av_audio_fifo_alloc(encoder_->sample_fmt, encoder_->ch_layout.nb_channels, 1))),
        stream_(muxer.add_stream(*encoder_)) {
    open_decoder(source.formats.front(), source.time_base);
    if (!muxer.container().has_timestamps) next_sample_ = 0;
  }

  AVStream& stream() const override { return stream_; }
  Fit fit(const AVCodecParameters& format) const override {
    return format.ch_layout.nb_channels <= max_channels_ ? Fit::whole : Fit::downmixed;
  }

  void write(TrackPacket given) override {
    if (given.packet->size == 0) return;
    if (given.format != format_ && !is_same_format(*given.format, *format_)) {
      decode(nullptr);
      open_decoder(given.format, given.packet->time_base);
    }
    decode(given.packet.get());
  }

  void pause_until(Time time) override {
    const bool is_awaited = is_started_ ? muxer_.container().ends_with_shortest : starts_at_zero();
    if (!is_awaited || time <= Time::zero()) return;
    if (!next_sample_) next_sample_ = 0;
    add_silence(to_ticks(time, encoder_->time_base) - end_of_sound());
  }

  void finish(Time video_end) override {
    decode(nullptr);
    flush_resampler();
    if (muxer_.container().ends_with_shortest) {
      const int64_t spare = encoder_->sample_rate / 100;
      // Even in a job that was stopped, or its pictures would be cut off.
      const int64_t end = to_ticks(video_end, encoder_->time_base) + spare;
      while (end_of_sound() < end) add_some_silence(end - end_of_sound());
    }
    encode_waiting(1);
    send(nullptr);
  }

 private:
  // Some players of MP4 and WebM take no notice of a late start.
  bool starts_at_zero() const {
    const Container& container = muxer_.container();
    return !container.has_timestamps || container.is("mp4") || container.is("webm");
  }

  void open_decoder(SharedParameters format, AVRational time_base) {
    format_ = std::move(format);
    decoder_ = make_decoder(*format_, time_base);
    check(avcodec_open2(decoder_.get(), nullptr, nullptr), kFailure);
  }

  void decode(const AVPacket* packet) {
    int status = avcodec_send_packet(decoder_.get(), packet);
    const Frame frame = make_frame();
    while (status >= 0 && (status = avcodec_receive_frame(decoder_.get(), frame.get())) >= 0) {
      has_sound_ = true;
      if (keep_in_step(*frame)) resample(pair_ ? pair_of(*frame, *pair_).get() : frame.get());
      encode_waiting(frame_size());
    }
    // A capture usually starts in the middle of a packet.
    if (status != AVERROR(EAGAIN) && status != AVERROR_EOF && has_sound_ && !context_.stop) {
      context_.notices.damage(fmt::format("{}: {} was damaged in the input, and has silence there",
                                          muxer_.name(), label_));
    }
  }

  // Fills a gap before the frame. False if the frame overlaps sound that is already written, or the
  // job was stopped in the gap.
  bool keep_in_step(const AVFrame& frame) {
    const bool is_stamped = frame.best_effort_timestamp != AV_NOPTS_VALUE;
    const int64_t due = is_stamped ? av_rescale_q(frame.best_effort_timestamp,
                                                  decoder_->pkt_timebase, encoder_->time_base)
                                   : 0;
    if (!next_sample_) next_sample_ = starts_at_zero() ? std::min<int64_t>(due, 0) : due;
    if (!is_stamped) return true;

    // DV's stamps follow its frames, and so stray from its sound by up to one of them.
    const int64_t tolerance = is_started_ ? encoder_->sample_rate / 20 : 0;
    is_started_ = true;
    const int64_t missing = due - end_of_sound();
    if (missing <= tolerance) return missing >= -encoder_->sample_rate / 20;
    if (to_time(missing, encoder_->time_base) <= kLongestFill || !muxer_.container().has_timestamps)
      return add_silence(missing);
    // The times keep it as a gap.
    add_silence(frame_size() - av_audio_fifo_size(waiting_.get()));
    next_sample_ = due;
    return true;
  }

  int64_t end_of_sound() const { return *next_sample_ + av_audio_fifo_size(waiting_.get()); }

  bool add_silence(int64_t missing) {
    while (missing > 0) {
      if (!may_fill(to_time(missing, encoder_->time_base), context_)) return false;
      missing -= add_some_silence(missing);
    }
    return true;
  }

  int add_some_silence(int64_t most) {
    const auto count = static_cast<int>(std::min<int64_t>(most, 1 << 14));
    append(*make_silence(*encoder_, count));
    encode_waiting(frame_size());
    return count;
  }

  void flush_resampler() {
    if (swr_is_initialized(resampler_.get()) != 0) resample(nullptr);
    swr_close(resampler_.get());
  }

  void resample(AVFrame* frame) {
    if (frame != nullptr && frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC) {
      guess_layout(frame->ch_layout, frame->ch_layout.nb_channels);
    }
    const Frame converted = make_samples(*encoder_, 0);
    int status = swr_convert_frame(resampler_.get(), converted.get(), frame);
    if (status == AVERROR_INPUT_CHANGED) {
      flush_resampler();
      status = swr_convert_frame(resampler_.get(), converted.get(), frame);
    }
    check(status, kFailure);
    append(*converted);
  }

  void append(const AVFrame& frame) {
    if (frame.nb_samples == 0) return;
    check(av_audio_fifo_write(waiting_.get(), reinterpret_cast<void**>(frame.extended_data),
                              frame.nb_samples),
          kFailure);
  }

  int frame_size() const { return encoder_->frame_size > 0 ? encoder_->frame_size : 1024; }

  void encode_waiting(int at_least) {
    while (av_audio_fifo_size(waiting_.get()) >= at_least) {
      const Frame frame =
          make_samples(*encoder_, std::min(av_audio_fifo_size(waiting_.get()), frame_size()));
      av_audio_fifo_read(waiting_.get(), reinterpret_cast<void**>(frame->extended_data),
                         frame->nb_samples);
      frame->pts = *next_sample_;
      *next_sample_ += frame->nb_samples;
      send(frame.get());
    }
  }

  void send(const AVFrame* frame) {
    encode(*encoder_, frame,
           [&](Packet packet) { muxer_.write(stream_, std::move(packet), encoder_->time_base); });
  }

  Muxer& muxer_;
  IoContext context_;
  std::string label_;
  int max_channels_;
  std::optional<int> pair_;
  SharedParameters format_;
  CodecContext decoder_;
  CodecContext encoder_;
  std::unique_ptr<SwrContext, FreeThrough<swr_free>> resampler_;
  std::unique_ptr<AVAudioFifo, Free<av_audio_fifo_free>> waiting_;
  AVStream& stream_;
  std::optional<int64_t> next_sample_;  // the time of the first one waiting
  bool has_sound_ = false;
  bool is_started_ = false;
};

class ChannelPairs final : public Track {
 public:
  ChannelPairs(Muxer& muxer, const InputTrack& source, const AVCodec& codec,
               const IoContext& context) {
    for (int first = 0; first < widest_format(source)->ch_layout.nb_channels; first += 2)
      pairs_.emplace_back(muxer, source, codec, context, first);
  }

  AVStream& stream() const override { return pairs_.front().stream(); }
  Fit fit(const AVCodecParameters& format) const override { return pairs_.front().fit(format); }
  void write(TrackPacket given) override {
    for (AudioConverter& pair : pairs_) pair.write({clone(*given.packet), given.format});
  }
  void pause_until(Time time) override {
    for (AudioConverter& pair : pairs_) pair.pause_until(time);
  }
  void finish(Time video_end) override {
    for (AudioConverter& pair : pairs_) pair.finish(video_end);
  }

 private:
  std::deque<AudioConverter> pairs_;
};

}  // namespace

bool is_plain_pcm(AVCodecID codec) {
  return std::string_view(avcodec_get_name(codec)).starts_with("pcm_") &&
         av_get_exact_bits_per_sample(codec) > 0;
}

bool needs_pairs(const InputTrack& source, AVCodecID codec, const Container& container) {
  return widest_format(source)->ch_layout.nb_channels > 8 &&
         (!is_plain_pcm(codec) || container.channels != 0);
}

SharedParameters widest_format(const InputTrack& track) {
  return std::ranges::max(track.formats, {}, [](const SharedParameters& format) {
    return format->ch_layout.nb_channels;
  });
}

bool may_fill(Time gap, const IoContext& context) {
  if (gap > kLongestFill)
    throw Error("the sound has a gap of over an hour, too long to fill; write a .mkv file instead");
  return !context.stop || gap < std::chrono::seconds(10);
}

Packet silent_packet(const AVCodecParameters& like) {
  // These codecs have no header, and their packets do not depend on the ones before.
  const bool is_self_contained =
      like.codec_id == AV_CODEC_ID_AC3 || like.codec_id == AV_CODEC_ID_MP2;
  const AVCodec* codec = is_self_contained ? avcodec_find_encoder(like.codec_id) : nullptr;
  if (codec == nullptr) return nullptr;
  const CodecContext encoder(allocated(avcodec_alloc_context3(codec)));
  check(avcodec_parameters_to_context(encoder.get(), &like), kFailure);
  encoder->sample_fmt = sample_formats(*codec).front();
  if (avcodec_open2(encoder.get(), nullptr, nullptr) < 0) return nullptr;
  Packet silence;
  encode(*encoder, make_silence(*encoder, encoder->frame_size).get(),
         [&](Packet packet) { silence = std::move(packet); });
  return silence;
}

std::unique_ptr<Track> convert_audio(Muxer& muxer, const InputTrack& source, const AVCodec& codec,
                                     const IoContext& context) {
  if (needs_pairs(source, codec.id, muxer.container()))
    return std::make_unique<ChannelPairs>(muxer, source, codec, context);
  return std::make_unique<AudioConverter>(muxer, source, codec, context);
}

}  // namespace headrace::media
