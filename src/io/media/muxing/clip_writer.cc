#include "io/media/muxing/media_target.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <list>
#include <map>

#include "base/error.h"
#include "base/names.h"
#include "io/media/muxing/multiplex.h"
#include "io/media/muxing/video_copier.h"

namespace headrace::media {
namespace {

class ClipWriter final : public ClipSink {
 public:
  ClipWriter(MediaTarget target, const Origin& origin, bool may_copy, const IoContext& context)
      : target_(std::move(target)),
        extension_(extension_of(target_.path)),
        demuxer_(origin.demuxer),
        hdr_(origin.hdr),
        context_(context) {
    target_.tracks.subtitles.emplace();
    for (const InputTrack& track : choose_tracks(demuxer_, target_.tracks)) sounds_[track.index];
    if (demuxer_ == nullptr) return;
    const std::string obstacle = may_copy ? obstacle_to_copying(*demuxer_, target_.container) : "";
    if (may_copy && obstacle.empty()) {
      copier_.emplace(*demuxer_, target_.container);
    } else {
      stop_copying(obstacle);
    }
  }

  void begin(const StreamFormat& format, Time max_held) override {
    constexpr double kGiB = 1 << 30;
    constexpr double kMaxGiB = 4;
    const double needed =
        seconds(max_held) * format.rate.value() * static_cast<double>(format.frame_bytes()) / kGiB;
    can_hold_pictures_ = needed <= kMaxGiB;
    if (!can_hold_pictures_ && !copier_) {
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
    reached_ =
        info.time + info.duration + (info.gap_after <= longest_gap ? info.gap_after : Time());
    if (copier_ && (!can_hold_pictures_ || (pictures_.empty() && copier_->is_practical(info.time))))
      return pass_time(info.time);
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
    if (copier_) copier_->forget_before(time);
    if (!pictures_.empty() && pictures_.front().time <= time) {
      time = pictures_.front().time;
      if (copier_) stop_copying("its key frames are over a minute apart, or its times are missing");
    }
    for (auto& [index, sound] : sounds_) {
      while (!sound.packets.empty() && sound.packets.front().time() < time)
        sound.packets.pop_front();
    }
  }

  void skip_to(Time time) override {
    if (demuxer_ != nullptr) demuxer_->tracks().take_before(time);
  }

  std::string open(const std::string& wanted_stem, Time start) override {
    forget_before(start);
    // A script that deletes old clips may take an empty folder too.
    make_output_folder(std::filesystem::path(wanted_stem).parent_path());
    std::string stem = wanted_stem;
    for (int number = 2; is_taken(stem); ++number) stem = fmt::format("{}_{}", wanted_stem, number);
    const std::string path = fmt::format("{}.{}", stem, extension_);
    const IoContext context =
        context_.reporting_to(std::exchange(has_opened_, true) ? unheard_ : context_.notices);
    auto file = std::make_unique<OutputFile>(path, target_.policy);
    naming(path, [&] {
      Clip& clip = clips_.emplace_back();
      clip.name = target_.path = path;
      if (copier_) {
        clip.start = clip.end = copier_->begin_at(start);
        clip.file.emplace(target_, std::move(file), *copier_->parameters(format_), clip.start,
                          context);
        copier_->describe(clip.file->video(), format_);
        hdr_.add_to(clip.file->video());
      } else {
        clip.start = clip.end = pictures_.empty() ? start : pictures_.front().time;
        clip.video.emplace(target_, path, format_, hdr_, context);
        clip.file.emplace(target_, std::move(file), *clip.video, clip.start, context);
      }
      const std::vector<InputTrack> tracks = choose_tracks(demuxer_, target_.tracks);
      for (const InputTrack& track : tracks) clip.tracks[track.index] = track;
      const bool may_change =
          demuxer_ != nullptr && demuxer_->may_change_tracks() && demuxer_->has_loose_tracks();
      clip.file->add_tracks(tracks, {target_.tracks.audio_codec, may_change});
      clip.file->start();
    });
    return stem;
  }

  void write_until(Time end) override {
    Clip& clip = clips_.back();
    naming(clip.name, [&] {
      if (copier_) {
        clip.end = std::max(clip.end, std::min(end, reached_));
        for (Packet& packet : copier_->copy_until(clip.end, format_.rate))
          clip.file->write_video(std::move(packet));
        while (!pictures_.empty() && pictures_.front().time < end) drop_first_picture();
      }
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

  void close(std::function<void(const std::string&)> done) override {
    Clip& clip = clips_.back();
    naming(clip.name, [&] {
      if (!clip.video) return;
      for (Packet& packet : clip.video->drain()) clip.file->write_video(std::move(packet));
    });
    clip.video.reset();
    clip.done = std::move(done);
    clip.file->muxer().file()->settle_name();
    pass_time(reached_);
  }

  void finish() override {
    pass_sound();
    while (!clips_.empty() && clips_.front().done) finish_first_clip();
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
    std::function<void(const std::string&)> done;  // once it is closed
  };

  void stop_copying(const std::string& obstacle) {
    copier_.reset();
    demuxer_->kept_packets().close();
    if (obstacle.empty()) return;
    context_.notices.note(
        fmt::format("{}: its clips are encoded anew, as {}", demuxer_->name(), obstacle));
  }

  bool is_taken(const std::string& stem) const {
    for (const std::string& ending : {extension_, "partial." + extension_, std::string("png")}) {
      const std::string path = fmt::format("{}.{}", stem, ending);
      std::error_code ignored;
      if (std::filesystem::exists(std::filesystem::symlink_status(path, ignored)) ||
          std::ranges::count(clips_, path, &Clip::name) > 0)
        return true;
    }
    return false;
  }

  void drop_first_picture() {
    spare_ = std::move(pictures_.front().samples);
    pictures_.pop_front();
  }

  void hold_once(std::span<const std::byte> samples, const FrameInfo& info) {
    spare_.assign(samples.begin(), samples.end());
    pictures_.push_back({std::move(spare_), info.time, info.duration});
    pass_time(info.time);
  }

  void pass_time(Time now) {
    pass_sound();
    // Files keep a picture and its sound closer together than this.
    constexpr Time kLongestLag = std::chrono::seconds(3);
    while (!clips_.empty() && clips_.front().done) {
      const Time end = clips_.front().end;
      const auto lags = [&](const auto& sound) { return sound.second.reached < end; };
      if (now < end + kLongestLag && std::any_of(sounds_.begin(), sounds_.end(), lags)) break;
      finish_first_clip();
    }
  }

  void pass_sound() {
    if (demuxer_ == nullptr) return;
    // Sound far ahead stays in the demuxer's queue, whose size is bounded.
    for (TrackPacket& packet :
         demuxer_->tracks().take_before(reached_ + std::chrono::seconds(10))) {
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
    const std::string name = clip.file->muxer().file()->settle_name();
    const auto done = std::move(clip.done);
    clips_.pop_front();
    done(name);
  }

  MediaTarget target_;
  std::string extension_;
  Demuxer* demuxer_;
  HdrMetadata hdr_;
  IoContext context_;
  // What is worth saying about one clip holds for all, so it is said once.
  Notices unheard_{[](Severity, const std::string&) {}};
  bool has_opened_ = false;
  StreamFormat format_;
  Time reached_{};
  // While there is one, pictures are held only to take over from it.
  std::optional<VideoCopier> copier_;
  bool can_hold_pictures_ = true;
  std::deque<Held> pictures_;
  std::vector<std::byte> spare_;
  std::map<int, Sound> sounds_;  // by the input's stream index
  std::list<Clip> clips_;
};

}  // namespace

std::unique_ptr<ClipSink> open_clip_writer(MediaTarget target, const Origin& origin, bool may_copy,
                                           const IoContext& context) {
  return std::make_unique<ClipWriter>(std::move(target), origin, may_copy, context);
}

}  // namespace headrace::media
