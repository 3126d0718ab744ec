#include "screen/soundtrack.h"

#include "io/media/tracks/audio_watch.h"

extern "C" {
#include <libswresample/swresample.h>
}

namespace headrace::screen {

void Soundtrack::FreeResampler::operator()(SwrContext* resampler) const { swr_free(&resampler); }

Soundtrack::Soundtrack(media::Demuxer& input, const media::TrackNames& names, Time end,
                       Notices& notices)
    : packets_(input.tracks()),
      name_(input.name()),
      end_(end),
      notices_(notices),
      resampler_(media::allocated(swr_alloc())) {
  std::vector<media::InputTrack> tracks =
      media::choose_tracks(&input, {.audio = names, .subtitles = std::vector<std::string>()});
  if (!names) {
    std::erase_if(tracks, [](const media::InputTrack& track) { return !track.is_described(); });
    std::stable_partition(tracks.begin(), tracks.end(), [](const media::InputTrack& track) {
      return (track.disposition & AV_DISPOSITION_DEFAULT) != 0;
    });
  }
  if (!tracks.empty()) index_ = tracks.front().index;
  packets_.on_overflow([&packets = packets_] { packets.take_before(Time::max()); });
}

void Soundtrack::feed(Time time, Speaker* speaker) {
  constexpr Time kLead = std::chrono::seconds(1);
  for (const media::TrackPacket& packet : packets_.take_before(time + kLead)) {
    if (packet.format->codec_type != AVMEDIA_TYPE_AUDIO || packet.packet->size == 0) continue;
    if (!index_) index_ = packet.packet->stream_index;
    if (speaker == nullptr || packet.packet->stream_index != index_ ||
        packet.time() < time - kLead || packet.time() >= end_)
      continue;
    try {
      decode(packet, *speaker);
    } catch (const Error& error) {
      notices_.warn(fmt::format("{}: its sound cannot be played: {}", name_, error.what()));
    }
  }
}

// A damaged packet leaves silence.
void Soundtrack::decode(const media::TrackPacket& packet, Speaker& speaker) {
  if (!format_ || !media::is_same_format(*packet.format, *format_)) {
    format_.reset();
    decoder_ = media::make_decoder(*packet.format, packet.packet->time_base);
    media::check(avcodec_open2(decoder_.get(), nullptr, nullptr), "its decoder does not start");
    format_ = packet.format;
  }
  if (avcodec_send_packet(decoder_.get(), packet.packet.get()) < 0) return;
  const media::Frame frame = media::make_frame();
  while (avcodec_receive_frame(decoder_.get(), frame.get()) >= 0) play(*frame, speaker);
}

void Soundtrack::play(AVFrame& frame, Speaker& speaker) {
  if (frame.ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
    media::guess_layout(frame.ch_layout, frame.ch_layout.nb_channels);
  if (frame.ch_layout.order == AV_CHANNEL_ORDER_UNSPEC) throw Error("its channels have no names");
  const media::Frame stereo = media::make_frame();
  stereo->format = AV_SAMPLE_FMT_FLT;
  stereo->sample_rate = Speaker::kRate;
  av_channel_layout_default(&stereo->ch_layout, 2);
  // A mix of floats would otherwise be left to clip.
  av_opt_set_double(resampler_.get(), "rematrix_maxval", 1, 0);
  int status = swr_convert_frame(resampler_.get(), stereo.get(), &frame);
  if (status == AVERROR_INPUT_CHANGED) {
    swr_close(resampler_.get());
    status = swr_convert_frame(resampler_.get(), stereo.get(), &frame);
  }
  media::check(status, "it cannot be mixed to stereo");

  if (frame.best_effort_timestamp != AV_NOPTS_VALUE) {
    // DV's stamps stray by up to a picture, and following each would click.
    constexpr int kMaxStray = Speaker::kRate / 20;
    constexpr int kMaxDrift = Speaker::kRate / 60;
    const int64_t stated =
        av_rescale_q(frame.best_effort_timestamp, decoder_->pkt_timebase, {1, Speaker::kRate});
    const auto error = static_cast<double>(stated - next_instant_.value_or(stated));
    drift_ += (error - drift_) / 16;
    if (!next_instant_ || std::abs(error) > kMaxStray || std::abs(drift_) > kMaxDrift) {
      next_instant_ = stated;
      drift_ = 0;
    }
  }
  if (!next_instant_ || stereo->nb_samples == 0) return;
  speaker.add(*next_instant_, {reinterpret_cast<const Speaker::Instant*>(stereo->data[0]),
                               static_cast<size_t>(stereo->nb_samples)});
  *next_instant_ += stereo->nb_samples;
}

}  // namespace headrace::screen
