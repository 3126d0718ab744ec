#include "io/media/muxing/media_target.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>

#include "base/error.h"
#include "engine/format.h"
#include "io/media/decoding/bitstream.h"
#include "io/media/muxing/metadata.h"
#include "io/media/muxing/multiplex.h"
#include "io/media/tracks/input_track.h"
#include "io/media/tracks/soundtrack.h"

namespace headrace::media {
namespace {

constexpr int kVideoRecord = -1;
constexpr std::string_view kReplayFailure = "cannot be read back";

InputContext open_finished(const std::filesystem::path& path) {
  AVFormatContext* opened = nullptr;
  Dictionary options;
  options.set("ignore_editlist", "1");
  check(avformat_open_input(&opened, ("file:" + path.string()).c_str(), nullptr, options.address()),
        kReplayFailure);
  return InputContext(opened);
}

Packet read_video_packet(AVFormatContext& file) {
  while (true) {
    Packet packet = make_packet();
    check(av_read_frame(&file, packet.get()), kReplayFailure);
    if (file.streams[packet->stream_index]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
      return packet;
  }
}

// Remembers, in a nameless file, all that went into an output, so that it can be multiplexed again.
// Of the video it keeps only the times, since the output has the rest.
class PacketSpool {
 public:
  explicit PacketSpool(const std::filesystem::path& output) : output_(output) {
    const std::string name = output.string() + ".spool";
    file_.reset(fopen(name.c_str(), "w+xe"));
    if (!file_) failure_ = errno;
    if (file_) unlink(name.c_str());
  }

  // These two never fail: a spool that the disk has no room for fails in replay().
  void add_video(const AVPacket& packet) { add(packet, kVideoRecord); }

  void add_track(const TrackPacket& packet) {
    const auto place = std::ranges::find(formats_, packet.format) - formats_.begin();
    if (place == std::ssize(formats_)) formats_.push_back(packet.format);
    add(*packet.packet, static_cast<int>(place));
  }

  // Gives the video's packets, read from the finished output, and the tracks' with them. The first
  // call is of `begin`, with the video as that file describes it.
  void replay(const std::function<void(const AVCodecParameters&)>& begin,
              const std::function<void(Packet)>& take_video,
              const std::function<void(TrackPacket)>& take_track) {
    if (failure_ == 0 && fseek(file_.get(), 0, SEEK_SET) != 0) failure_ = errno;
    if (failure_ != 0) throw Error("cannot be written: {}", system_message(failure_));
    const InputContext first = open_finished(output_);
    bool has_begun = false;
    std::vector<TrackPacket> early;
    for (Record record{}; fread(&record, sizeof record, 1, file_.get()) == 1;) {
      const bool is_video = record.format == kVideoRecord;
      Packet packet = is_video ? read_video_packet(*first) : make_packet();
      if (is_video && !std::exchange(has_begun, true))
        begin(*first->streams[packet->stream_index]->codecpar);
      if (record.size > 0) {
        check(av_new_packet(packet.get(), record.size), kReplayFailure);
        if (fread(packet->data, record.size, 1, file_.get()) != 1)
          throw Error("{}", kReplayFailure);
      }
      packet->pts = record.pts;
      packet->dts = record.dts;
      packet->duration = record.duration;
      packet->time_base = record.time_base;
      packet->stream_index = record.stream_index;
      packet->flags = record.flags;
      if (is_video) {
        take_video(std::move(packet));
      } else {
        early.push_back({std::move(packet), formats_.at(record.format)});
      }
      if (!has_begun) continue;
      for (TrackPacket& track : std::exchange(early, {})) take_track(std::move(track));
    }
  }

 private:
  struct Record {
    int64_t pts;
    int64_t dts;
    int64_t duration;
    AVRational time_base;
    int format;
    int stream_index;
    int flags;
    int size;
  };

  void add(const AVPacket& packet, int format) {
    if (failure_ != 0) return;
    const Record record{
        packet.pts, packet.dts,          packet.duration, packet.time_base,
        format,     packet.stream_index, packet.flags,    format == kVideoRecord ? 0 : packet.size};
    if (fwrite(&record, sizeof record, 1, file_.get()) != 1 ||
        (record.size > 0 && fwrite(packet.data, record.size, 1, file_.get()) != 1)) {
      failure_ = errno;
      file_.reset();
    }
  }

  std::filesystem::path output_;
  std::unique_ptr<FILE, Free<fclose>> file_;
  std::vector<SharedParameters> formats_;
  int failure_ = 0;
};

const InputTrack& caption_track() {
  static const InputTrack track = [] {
    CodecParameters format(allocated(avcodec_parameters_alloc()));
    format->codec_type = AVMEDIA_TYPE_SUBTITLE;
    format->codec_id = AV_CODEC_ID_EIA_608;
    return InputTrack{
        .index = InputTrack::kCaptions, .time_base = kNanoseconds, .formats = {std::move(format)}};
  }();
  return track;
}

Time end_of(const TrackPacket& packet) {
  return packet.time() + to_time(packet.packet->duration, packet.packet->time_base);
}

class MediaWriter final : public VideoWriter {
 public:
  MediaWriter(const MediaTarget& target, std::unique_ptr<OutputFile> file,
              const StreamFormat& format, const Origin& origin, const TimeRange& range, Time start,
              const IoContext& context)
      : target_(target),
        origin_(origin),
        range_(range),
        start_(start),
        context_(context),
        name_(file ? file->name() : target.path) {
    const bool may_change = origin.demuxer != nullptr && origin.demuxer->may_change_tracks();
    if ((may_change || may_restate_rate()) && file && !file->temporary_path().empty())
      spool_.emplace(file->temporary_path());
    if (origin.soundtrack) suit_soundtrack();
    naming(name_, [&] {
      video_.emplace(target, name_, format, origin.hdr, context);
      multiplex_ = std::make_unique<Multiplex>(target_, std::move(file), *video_, start, context);
      lay_out(*multiplex_, {target_.tracks.audio_codec,
                            may_change && !spool_ && origin.demuxer->has_loose_tracks()});
    });
    if (origin.demuxer == nullptr) return;
    origin.demuxer->tracks().on_overflow(
        [this] { naming(name_, [&] { write_tracks_before(Time::max()); }); });
  }

  MediaWriter(const MediaWriter&) = delete;
  MediaWriter& operator=(const MediaWriter&) = delete;

  ~MediaWriter() override {
    if (origin_.demuxer != nullptr) origin_.demuxer->tracks().on_overflow(nullptr);
  }

  Timing timing() const override {
    if (target_.container.has_timestamps) return Timing::timestamps;
    return multiplex_->has_tracks() ? Timing::constant_rate_from_zero : Timing::constant_rate;
  }

  void write(const Picture& picture) override {
    naming(name_, [&] {
      write_tracks_before(start_ + picture.time);
      Picture shown = picture;
      if (!target_.tracks.takes_captions()) shown.captions = {};
      if (!shown.captions.empty() && !video_->carries_captions()) write_captions(shown);
      encode(shown);
      if (!target_.container.ends_with_shortest) return;
      last_samples_.assign(picture.samples.begin(), picture.samples.end());
      last_duration_ = picture.duration;
    });
  }

  void finish(Time end) override {
    const bool is_early = context_.ends_early();
    naming(name_, [&] {
      write_last_tracks(end);
      write_video(video_->drain());
      multiplex_->finish(video_end_, is_early);
    });
    if (spool_ && (!misfits_.empty() || faster_rate()) && !context_.ends_early()) {
      try {
        multiplex_ = multiplex_again();
        misfits_.clear();
      } catch (const Error& error) {
        context_.notices.warn(
            fmt::format("{}: could not be written again: {}", name_, error.what()));
      }
    }
    for (const auto& [index, misfit] : misfits_)
      multiplex_->report_misfit(misfit.track, misfit.time, misfit.fit, context_.notices);
    for (const InputTrack& track : chosen_tracks()) {
      if (!track.is_described())
        context_.notices.note(
            fmt::format("{}: {} holds no sound, and is left out", name_, track.label()));
    }
    multiplex_->commit();
  }

 private:
  struct Misfit {
    InputTrack track;
    Time time;
    Track::Fit fit;
  };

  // It is only for listening, so it takes the form that all players have, or is left out.
  void suit_soundtrack() {
    Container& container = target_.container;
    if (container.sample_rate == 0) container.sample_rate = 48000;
    if (!target_.tracks.audio_codec.empty()) return;
    if (avcodec_find_encoder(container.audio) != nullptr && container.allows(container.audio) &&
        (container.has_timestamps || is_plain_pcm(container.audio))) {
      target_.tracks.audio_codec = avcodec_get_name(container.audio);
    } else {
      std::exchange(origin_.soundtrack, nullptr)->drop();
    }
  }

  std::vector<InputTrack> chosen_tracks() const {
    return origin_.soundtrack ? choose_among({origin_.soundtrack->track()}, target_.tracks)
                              : choose_tracks(origin_.demuxer, target_.tracks);
  }

  std::vector<TrackPacket> take_tracks_before(Time time) const {
    if (origin_.soundtrack) return origin_.soundtrack->take_before(time);
    if (origin_.demuxer == nullptr) return {};
    return origin_.demuxer->tracks().take_before(time);
  }

  // Matroska's header states a rate. In other formats it follows from the timestamps.
  bool may_restate_rate() const {
    return origin_.final_rate && (target_.container.is("matroska") || target_.container.is("webm"));
  }

  // After the last picture: their rate, if the header states less.
  std::optional<Rational> faster_rate() const {
    if (!may_restate_rate()) return std::nullopt;
    const Rational rate = origin_.final_rate();
    const bool is_faster = rate.value() > 1.01 * av_q2d(multiplex_->video().avg_frame_rate);
    return is_faster ? std::optional(rate) : std::nullopt;
  }

  void lay_out(Multiplex& multiplex, TrackRules rules) const {
    rules.reframing = origin_.reframing;
    std::vector<InputTrack> tracks = chosen_tracks();
    if (origin_.has_captions && !video_->carries_captions() && target_.tracks.takes_captions())
      tracks.push_back(caption_track());
    if (origin_.demuxer != nullptr) {
      AVFormatContext& file = multiplex.muxer().context();
      copy_tags(file, multiplex.video(), origin_);
      if (start_ == range_.start) copy_time_marks(file, multiplex.video(), origin_, range_);
      if (const std::string lost = lost_details(target_.container, *origin_.demuxer);
          !lost.empty()) {
        context_.notices.warn(
            fmt::format("{}: has no place for the input's {}; .mp4 and .mov have", name_, lost));
      }
    }
    multiplex.add_tracks(tracks, rules);
    if (origin_.demuxer != nullptr) copy_other_streams(multiplex.muxer());
    multiplex.start();
  }

  // Navigation and timecode packets describe the input's own layout, and are passed over in
  // silence.
  void copy_other_streams(Muxer& muxer) const {
    const AVFormatContext& input = origin_.demuxer->container();
    for (const AVStream* stream : std::span(input.streams, input.nb_streams)) {
      const AVCodecParameters& parameters = *stream->codecpar;
      const AVMediaType type = parameters.codec_type;
      if (type == AVMEDIA_TYPE_ATTACHMENT && target_.container.is("matroska")) {
        copy_stream_details(muxer.add_stream(parameters, {1, 1000}), *stream);
      } else if (stream != &origin_.demuxer->video() &&
                 (type == AVMEDIA_TYPE_ATTACHMENT || type == AVMEDIA_TYPE_VIDEO)) {
        context_.notices.warn(fmt::format(
            "{}: {} stream {} ({}) cannot be carried over, and is left out", name_,
            av_get_media_type_string(type), stream->index, avcodec_get_name(parameters.codec_id)));
      }
    }
  }

  void encode(const Picture& picture) {
    write_video(video_->encode(picture));
    video_end_ = picture.time + picture.duration;
    const std::lock_guard lock(mutex_);
    multiplex_->reach(start_ + picture.time);
  }

  void write_video(std::vector<Packet> packets) {
    const std::lock_guard lock(mutex_);
    for (Packet& packet : packets) {
      if (spool_) spool_->add_video(*packet);
      multiplex_->write_video(std::move(packet));
    }
  }

  void write_tracks_before(Time time) {
    const std::lock_guard lock(mutex_);
    for (TrackPacket& packet : take_tracks_before(time)) write_track(std::move(packet));
  }

  void write_track(TrackPacket packet) {
    const int index = packet.packet->stream_index;
    const Time time = packet.time();
    const auto find_track = [&]() -> std::optional<InputTrack> {
      if (index == InputTrack::kCaptions) return caption_track();
      const std::vector<InputTrack> tracks = chosen_tracks();
      const auto found = std::ranges::find(tracks, index, &InputTrack::index);
      return found != tracks.end() ? std::optional(*found) : std::nullopt;
    };
    if (!is_chosen_.contains(index)) is_chosen_[index] = find_track().has_value();
    if (!is_chosen_[index] || (index != InputTrack::kCaptions && !range_.holds(time))) return;
    if (multiplex_->has_sound(index)) sound_end_ = std::max(sound_end_, end_of(packet));
    if (spool_) spool_->add_track(packet);
    // What comes before a track's first whole frame has no format, and is no loss.
    const bool is_sound = packet.format->codec_type == AVMEDIA_TYPE_AUDIO;
    if (is_sound && packet.format->sample_rate == 0) return;
    const Track::Fit fit = multiplex_->write_track(std::move(packet));
    if (fit == Track::Fit::whole || misfits_.contains(index)) return;
    const Misfit& misfit = misfits_[index] = {find_track().value_or(InputTrack()), time, fit};
    if (!spool_) multiplex_->report_misfit(misfit.track, time, fit, context_.notices);
  }

  void write_captions(const Picture& picture) {
    Packet packet = make_packet(picture.captions);
    packet->stream_index = InputTrack::kCaptions;
    packet->time_base = kNanoseconds;
    packet->pts = packet->dts = (start_ + picture.time).count();
    const std::lock_guard lock(mutex_);
    origin_.has_captions = true;
    write_track({std::move(packet), caption_track().formats.front()});
  }

  void write_last_tracks(Time end) {
    // A scene's video may go on long after the recording.
    if (origin_.soundtrack) end = std::min(end, start_ + video_end_);
    // Less than this is the remainder of a last packet, and is not worth a picture.
    Time slack = std::chrono::milliseconds(50);
    const auto repeat_last_picture = [&] {
      const Time until = std::min({sound_end_, end, range_.end}) - start_;
      for (; !last_samples_.empty() && until > video_end_ + slack && !context_.stop; slack = {})
        encode({last_samples_, video_end_, last_duration_});
    };
    for (TrackPacket& packet : take_tracks_before(end)) {
      write_track(std::move(packet));
      repeat_last_picture();
    }
    repeat_last_picture();
    if (slack == Time::zero())
      context_.notices.note(fmt::format("{}: the last picture stays until the sound ends", name_));
  }

  std::unique_ptr<Multiplex> multiplex_again() {
    context_.notices.note(
        fmt::format("{}: is written again, as {} on the way", name_,
                    misfits_.empty() ? "the pictures came faster" : "a track started or changed"));
    // An interruption is how a live input ends. If the disk fills now, the first file is kept.
    static const StopFlag kNeverStopped = false;
    const IoContext context{context_.notices, kNeverStopped};
    MediaTarget target = target_;
    target.policy.ending = nullptr;
    auto again = std::make_unique<Multiplex>(
        target, std::make_unique<OutputFile>(target.path, target.policy), *video_, start_, context);
    if (const auto rate = faster_rate()) again->video().avg_frame_rate = to_libav(*rate);
    spool_->replay(
        [&](const AVCodecParameters& stored) {
          // MP4 and Matroska store H.264 and HEVC in another form than the encoder's.
          if ((target.container.format->flags & AVFMT_GLOBALHEADER) != 0 &&
              stored.extradata_size > 0)
            set_extradata(*again->video().codecpar, extradata_of(stored));
          const std::string& codec = target.tracks.audio_codec;
          lay_out(*again, {codec == kCopyCodec ? "" : codec});
        },
        [&](Packet packet) { again->write_video(std::move(packet)); },
        [&](TrackPacket packet) { again->write_track(std::move(packet)); });
    again->finish(video_end_, false);
    return again;
  }

  MediaTarget target_;
  Origin origin_;
  TimeRange range_;
  Time start_;
  IoContext context_;
  std::string name_;
  std::optional<VideoEncoder> video_;
  Time video_end_{};
  // For a format that ends with its pictures, where the sound may go on.
  std::vector<std::byte> last_samples_;
  Time last_duration_{};

  // Guards the rest: the demuxer's thread writes too when the track queue overflows.
  std::mutex mutex_;
  std::unique_ptr<Multiplex> multiplex_;
  std::optional<PacketSpool> spool_;
  std::map<int, bool> is_chosen_;  // by the input's stream index
  std::map<int, Misfit> misfits_;  // likewise, the first of each
  Time sound_end_{};
};

}  // namespace

std::unique_ptr<VideoWriter> open_writer(const MediaTarget& target,
                                         std::unique_ptr<OutputFile> file,
                                         const StreamFormat& format, const Origin& origin,
                                         const TimeRange& range, Time start,
                                         const IoContext& context) {
  return std::make_unique<MediaWriter>(target, std::move(file), format, origin, range, start,
                                       context);
}

}  // namespace headrace::media
