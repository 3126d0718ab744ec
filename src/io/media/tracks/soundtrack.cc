#include "io/media/tracks/soundtrack.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/media/demuxing/demuxer.h"

namespace headrace::media {
namespace {

// Resampling and lossy codecs overshoot.
constexpr float kSoundtrackPeak = 0.7F;
constexpr size_t kSoundtrackPacket = 1024;

class SceneSoundtrack final : public Soundtrack {
 public:
  // Whoever reads its pictures reports its damage.
  SceneSoundtrack(const std::string& path, const TimeRange& range, const IoContext& context)
      : demuxer_(path, std::make_unique<ByteInput>(path, context.stop), range,
                 {unheard_, context.stop, context.threads, context.follows_links}) {
    demuxer_.narrow(range.start, range.end);
    const std::vector<InputTrack> tracks = demuxer_.known_tracks();
    const auto found = std::ranges::find_if(tracks, [](const InputTrack& one) {
      return one.is_audio() && one.is_described() && one.parameters().ch_layout.nb_channels <= 2 &&
             avcodec_find_decoder(one.parameters().codec_id) != nullptr;
    });
    if (found != tracks.end()) track_ = *found;
  }

  bool has_track() const { return !track_.formats.empty(); }
  InputTrack track() const override { return track_; }

  std::vector<TrackPacket> take_before(Time time) override {
    // Sound may lie this far behind its pictures in a file.
    constexpr Time kSkew = std::chrono::seconds(3);
    while (!has_ended_ && reached_ - kSkew < time) {
      const VideoPacket picture = demuxer_.next_video_packet();
      has_ended_ = !picture.packet;
      reached_ = picture.time;
    }
    return demuxer_.tracks().take_before(time);
  }

 private:
  Notices unheard_{[](Severity /*severity*/, const std::string& /*text*/) {}};
  Demuxer demuxer_;
  InputTrack track_;
  Time reached_{};
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Soundtrack> open_soundtrack(const std::string& path, const TimeRange& range,
                                            const IoContext& context) {
  auto sound = std::make_unique<SceneSoundtrack>(path, range, context);
  return sound->has_track() ? std::move(sound) : nullptr;
}

class MicrophoneSoundtrack::Tap final : public Source {
 public:
  Tap(Source& sound, MicrophoneSoundtrack& owner)
      : sound_(sound), owner_(owner), position_(owner.given_) {}

  const StreamFormat& format() const override { return sound_.format(); }
  bool next_format() override { return sound_.next_format(); }
  int useful_readers() const override { return sound_.useful_readers(); }
  std::optional<int64_t> expected_frames() const override { return sound_.expected_frames(); }

  ReadResult read(const ReadRequest& request) override {
    ReadResult result = sound_.read(request);
    if (result.count == 0) return result;
    result.complete = [this, fill = std::move(result.complete), to = request.memory.data(),
                       position = position_, count = result.count,
                       channels = format().planes.front().columns] {
      if (fill) fill();
      owner_.add(position, reinterpret_cast<const float*>(to), count, channels);
    };
    position_ += static_cast<int64_t>(result.count);
    return result;
  }

 private:
  Source& sound_;
  MicrophoneSoundtrack& owner_;
  int64_t position_;
};

MicrophoneSoundtrack::MicrophoneSoundtrack(Rational rate, int64_t first)
    : rate_(rate), given_(first) {
  CodecParameters format(allocated(avcodec_parameters_alloc()));
  format->codec_type = AVMEDIA_TYPE_AUDIO;
  format->codec_id = AV_CODEC_ID_PCM_F32LE;
  format->format = AV_SAMPLE_FMT_FLT;
  format->sample_rate = std::max(1, static_cast<int>(std::lround(rate.value())));
  av_channel_layout_default(&format->ch_layout, 1);
  format_ = std::move(format);
}

void MicrophoneSoundtrack::survey(Source& sound, const StopFlag& stop) {
  const size_t channels = sound.format().planes.front().columns;
  std::vector<float> samples(kSoundtrackPacket * channels);
  std::vector<float> peaks(channels);
  while (!stop) {
    const ReadResult part = sound.read(
        {std::as_writable_bytes(std::span(samples)), channels * sizeof(float), kSoundtrackPacket});
    if (part.count == 0) break;
    if (part.complete) part.complete();
    for (size_t i = 0; i < part.count; ++i) {
      for (size_t c = 0; c < channels; ++c) {
        const float size = std::abs(samples[i * channels + c]);
        peaks[c] = std::max(peaks[c], size < HUGE_VALF ? size : 0);
      }
    }
  }
  // The median microphone is neither a dead one nor one that crackles.
  std::vector<size_t> order(channels);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t c) { return std::pair(peaks[c], c); });
  channel_ = order[channels / 2];
  if (std::isnormal(peaks[channel_])) gain_ = kSoundtrackPeak / peaks[channel_];
}

std::unique_ptr<Source> MicrophoneSoundtrack::tap(Source& sound) {
  return std::make_unique<Tap>(sound, *this);
}

void MicrophoneSoundtrack::add(int64_t position, const float* samples, size_t count,
                               size_t channels) {
  std::vector<float> own(count);
  for (size_t i = 0; i < count; ++i) own[i] = samples[i * channels + channel_];
  const std::lock_guard lock(mutex_);
  if (!is_dropped_) arrived_.emplace(position, std::move(own));
}

void MicrophoneSoundtrack::drop() {
  const std::lock_guard lock(mutex_);
  is_dropped_ = true;
}

std::vector<TrackPacket> MicrophoneSoundtrack::take_before(Time time) {
  {
    const std::lock_guard lock(mutex_);
    while (const auto part = arrived_.extract(given_ + std::ssize(waiting_)))
      waiting_.insert(waiting_.end(), part.mapped().begin(), part.mapped().end());
  }
  // All before a picture's time has been read, so the packets do not depend on the batches.
  const int64_t end = std::llround(seconds(time) * rate_.value());
  std::vector<TrackPacket> packets;
  while (!waiting_.empty() && given_ < end) {
    packets.push_back(next_packet(
        std::min({waiting_.size(), kSoundtrackPacket, static_cast<size_t>(end - given_)})));
  }
  return packets;
}

TrackPacket MicrophoneSoundtrack::next_packet(size_t count) {
  std::vector<float> samples(count);
  for (float& sample : samples) {
    const float given = std::isfinite(waiting_.front()) ? waiting_.front() : 0;
    waiting_.pop_front();
    if (gain_ * std::abs(given) > kSoundtrackPeak) gain_ = kSoundtrackPeak / std::abs(given);
    sample = gain_ * given;
  }
  Packet packet =
      make_packet({reinterpret_cast<const uint8_t*>(samples.data()), count * sizeof(float)});
  packet->time_base = kNanoseconds;
  packet->pts = packet->dts = time_of_frame(given_, rate_).count();
  given_ += static_cast<int64_t>(count);
  packet->duration = time_of_frame(given_, rate_).count() - packet->pts;
  return {std::move(packet), format_};
}

}  // namespace headrace::media
