#include "io/media/muxing/media_target.h"

#include <algorithm>
#include <deque>
#include <list>
#include <map>

#include "base/error.h"
#include "io/media/muxing/multiplex.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

class ClipWriter final : public ClipSink {
 public:
  ClipWriter(MediaTarget target, const Origin& origin, const IoContext& context)
      : target_(std::move(target)), demuxer_(origin.demuxer), hdr_(origin.hdr), context_(context) {
    target_.tracks.subtitles.emplace();
    for (const InputTrack& track : choose_tracks(demuxer_, target_.tracks)) sounds_[track.index];
    if (demuxer_ == nullptr) return;
    const auto rotation = side_data(demuxer_->video(), AV_PKT_DATA_DISPLAYMATRIX);
    rotation_.assign(rotation.begin(), rotation.end());
    // Sound that has run so far past the pictures belongs to no clip.
    demuxer_->tracks().on_overflow([this] { demuxer_->tracks().take_before(Time::max()); });
  }

  ClipWriter(const ClipWriter&) = delete;
  ClipWriter& operator=(const ClipWriter&) = delete;

  ~ClipWriter() override {
    if (demuxer_ != nullptr) demuxer_->tracks().on_overflow(nullptr);
  }

  void begin(const StreamFormat& format, Time max_held) override {
    constexpr double kGiB = 1 << 30;
    constexpr double kMaxGiB = 4;
    const double needed =
        seconds(max_held) * format.rate.value() * static_cast<double>(format.frame_bytes()) / kGiB;
    if (needed > kMaxGiB) {
      throw Error(
          "clips would need {:.0f} s of its pictures in memory, which is {:.1f} GiB, and the "
          "limit is {}; shorten --pad, --merge or --min-length",
          seconds(max_held), needed, kMaxGiB);
    }
    format_ = format;
    pictures_.clear();
  }

  void hold(std::span<const std::byte> samples, FrameInfo info, Time longest_gap) override {
    constexpr Time kRepeatTime = std::chrono::milliseconds(200);
    hold_once(samples, info);
    for (Time left = info.gap_after; left > Time::zero() && left <= longest_gap;
         left -= info.duration) {
      info.time += info.duration;
      info.duration = left < 2 * kRepeatTime ? left : kRepeatTime;
      hold_once(samples, info);
    }
  }

  void forget_before(Time time) override {
    while (!pictures_.empty() && pictures_.front().time + pictures_.front().duration <= time)
      drop_first_picture();
    if (!pictures_.empty()) time = std::min(time, pictures_.front().time);
    for (auto& [index, sound] : sounds_) {
      while (!sound.packets.empty() && sound.packets.front().time() < time)
        sound.packets.pop_front();
    }
  }

  void skip_to(Time time) override {
    if (demuxer_ != nullptr) demuxer_->tracks().take_before(time);
  }

  void open(const std::string& path, Time start) override {
    forget_before(start);
    const IoContext context =
        context_.reporting_to(std::exchange(has_opened_, true) ? unheard_ : context_.notices);
    auto file = std::make_unique<OutputFile>(path, target_.policy);
    naming(path, [&] {
      Clip& clip = clips_.emplace_back();
      clip.name = target_.path = path;
      clip.start = clip.end = pictures_.empty() ? start : pictures_.front().time;
      clip.video.emplace(target_, path, format_, hdr_, context);
      clip.file.emplace(target_, std::move(file), *clip.video, clip.start, context);
      add_side_data(clip.file->video(), AV_PKT_DATA_DISPLAYMATRIX, rotation_);
      const std::vector<InputTrack> tracks = choose_tracks(demuxer_, target_.tracks);
      for (const InputTrack& track : tracks) clip.tracks[track.index] = track;
      const bool may_change =
          demuxer_ != nullptr && demuxer_->may_change_tracks() && demuxer_->has_loose_tracks();
      clip.file->add_tracks(tracks, {target_.tracks.audio_codec, may_change});
      clip.file->start();
    });
  }

  void write_until(Time end) override {
    Clip& clip = clips_.back();
    naming(clip.name, [&] {
      for (; !pictures_.empty() && pictures_.front().time < end; drop_first_picture()) {
        const Held& held = pictures_.front();
        for (Packet& packet :
             clip.video->encode({held.samples, held.time - clip.start, held.duration}))
          clip.file->write_video(std::move(packet));
        clip.end = held.time + held.duration;
      }
    });
    pass_sound();
  }

  std::string close() override {
    Clip& clip = clips_.back();
    naming(clip.name, [&] {
      for (Packet& packet : clip.video->drain()) clip.file->write_video(std::move(packet));
    });
    clip.video.reset();
    clip.is_closed = true;
    return clip.file->muxer().file()->settle_name();
  }

  void finish() override {
    pass_sound();
    while (!clips_.empty() && clips_.front().is_closed) finish_first_clip();
  }

 private:
  struct Held {
    std::vector<std::byte> samples;
    Time time;
    Time duration;
  };
  struct Sound {
    std::deque<TrackPacket> packets;
    Time reached{};
  };
  struct Clip {
    std::string name;
    std::optional<VideoEncoder> video;
    std::optional<Multiplex> file;
    std::map<int, InputTrack> tracks;
    Time start{};
    Time end{};
    bool is_closed = false;
  };

  void drop_first_picture() {
    spare_ = std::move(pictures_.front().samples);
    pictures_.pop_front();
  }

  void hold_once(std::span<const std::byte> samples, const FrameInfo& info) {
    spare_.assign(samples.begin(), samples.end());
    pictures_.push_back({std::move(spare_), info.time, info.duration});
    pass_sound();
    // Files keep a picture and its sound closer together than this.
    constexpr Time kLongestLag = std::chrono::seconds(3);
    while (!clips_.empty() && clips_.front().is_closed) {
      const Time end = clips_.front().end;
      const auto lags = [&](const auto& sound) { return sound.second.reached < end; };
      if (info.time < end + kLongestLag && std::any_of(sounds_.begin(), sounds_.end(), lags)) break;
      finish_first_clip();
    }
  }

  void pass_sound() {
    if (demuxer_ == nullptr) return;
    // Sound far ahead stays in the demuxer's queue, whose size is bounded.
    const Time horizon = !pictures_.empty() ? pictures_.back().time
                         : !clips_.empty()  ? clips_.back().end
                                            : Time::zero();
    for (TrackPacket& packet : demuxer_->tracks().take_before(horizon + std::chrono::seconds(10))) {
      const int index = packet.packet->stream_index;
      // A track may start late.
      const bool is_wanted = target_.tracks.audio ? sounds_.contains(index)
                                                  : packet.format->codec_type == AVMEDIA_TYPE_AUDIO;
      if (!is_wanted) continue;
      if (!sounds_.contains(index)) {
        // The open clips have no place for it, and must say so.
        for (const InputTrack& track : choose_tracks(demuxer_, target_.tracks)) {
          for (Clip& clip : clips_) clip.tracks.emplace(track.index, track);
        }
      }
      Sound& sound = sounds_[index];
      sound.reached = packet.time();
      sound.packets.push_back(std::move(packet));
    }
    for (Clip& clip : clips_) {
      for (const auto& [index, track] : clip.tracks) {
        std::deque<TrackPacket>& packets = sounds_[index].packets;
        for (; !packets.empty() && packets.front().time() < clip.end; packets.pop_front()) {
          const Time time = packets.front().time();
          if (time < clip.start) continue;
          const Track::Fit fit =
              naming(clip.name, [&] { return clip.file->write_track(std::move(packets.front())); });
          if (fit != Track::Fit::whole)
            clip.file->report_misfit(track, time, fit, context_.notices);
        }
      }
    }
  }

  void finish_first_clip() {
    Clip& clip = clips_.front();
    naming(clip.name, [&] { clip.file->finish(clip.end - clip.start, false); });
    clip.file->commit();
    clips_.pop_front();
  }

  MediaTarget target_;
  Demuxer* demuxer_;
  HdrMetadata hdr_;
  IoContext context_;
  // What is worth saying about one clip holds for all, so it is said once.
  Notices unheard_{[](Severity, const std::string&) {}};
  bool has_opened_ = false;
  StreamFormat format_;
  std::vector<uint8_t> rotation_;  // libav's display matrix; empty for none
  std::deque<Held> pictures_;
  std::vector<std::byte> spare_;
  std::map<int, Sound> sounds_;  // by the input's stream index
  std::list<Clip> clips_;
};

}  // namespace

std::unique_ptr<ClipSink> open_clip_writer(MediaTarget target, const Origin& origin,
                                           const IoContext& context) {
  return std::make_unique<ClipWriter>(std::move(target), origin, context);
}

}  // namespace headrace::media
