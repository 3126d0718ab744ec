#include "io/media/media_writer.h"

#include <cstring>

#include "base/error.h"
#include "io/media/metadata.h"
#include "io/names.h"

namespace headrace::media {

MediaWriter::MediaWriter(const MediaTarget& target, std::unique_ptr<OutputFile> file,
                         const StreamFormat& format, const Origin& origin, const TimeRange& range,
                         Time start, const IoContext& context)
    : target_(target),
      origin_(origin),
      range_(range),
      start_(start),
      context_(context),
      name_(file ? file->name() : target.path) {
  naming(name_, [&] {
    muxer_ = std::make_unique<Muxer>(target.container, target.path, std::move(file));
    const VideoCodec codec = choose_codec();
    video_carries_captions_ = codec.carries_captions();
    video_.emplace(*muxer_, codec, target.codec_options, format, context);
    if (origin.demuxer != nullptr) add_streams();
    muxer_->start();
    if (companion_) companion_->start();
  });
  if (origin.demuxer == nullptr) return;
  origin.demuxer->tracks().on_overflow(
      [this] { naming(name_, [&] { write_tracks_before(Time::max()); }); });
}

MediaWriter::~MediaWriter() {
  if (origin_.demuxer != nullptr) origin_.demuxer->tracks().on_overflow(nullptr);
}

VideoCodec MediaWriter::choose_codec() const {
  const Container& container = target_.container;
  if (target_.codec) return *target_.codec;
  if (!origin_.has_captions || container.video_with_captions.empty()) {
    return find_video_codec(container.video);
  }
  context_.notices.note(fmt::format("{}: uses {} and not {}, to keep the closed captions", name_,
                                    container.video_with_captions, container.video));
  return find_video_codec(container.video_with_captions);
}

void MediaWriter::add_streams() {
  copy_tags(muxer_->context(), video_->stream(), origin_);
  if (start_ == range_.start) copy_time_marks(muxer_->context(), video_->stream(), origin_, range_);
  const AVFormatContext& input = origin_.demuxer->container();
  for (const AVStream* stream : std::span(input.streams, input.nb_streams)) {
    if (stream != &origin_.demuxer->video()) add_stream(*stream);
  }
  if (origin_.has_captions && !video_carries_captions_) add_caption_track();
  if (const std::string lost = lost_details(target_.container, *origin_.demuxer); !lost.empty()) {
    context_.notices.warn(
        fmt::format("{}: has no place for the input's {}; .mp4 and .mov have", name_, lost));
  }
  if (target_.container.is("mov")) spell_languages_for_quicktime(muxer_->context());
}

void MediaWriter::add_stream(const AVStream& stream) {
  const AVCodecParameters& parameters = *stream.codecpar;
  const AVMediaType type = parameters.codec_type;
  // Navigation and timecode packets describe the input's own layout.
  if (type == AVMEDIA_TYPE_DATA || type == AVMEDIA_TYPE_UNKNOWN) return;
  const std::string label =
      fmt::format("{} stream {}", av_get_media_type_string(type), stream.index);

  if (type == AVMEDIA_TYPE_ATTACHMENT && target_.container.is("matroska")) {
    return copy_stream_details(muxer_->add_stream(parameters, {1, 1000}), stream);
  }
  // Beside its video, DV has room for one pair of channels and nothing else.
  const bool is_full = target_.container.is("dv") && muxer_->context().nb_streams > 1;
  if ((type == AVMEDIA_TYPE_AUDIO && !is_full) || type == AVMEDIA_TYPE_SUBTITLE) {
    if (auto track = place_track({parameters, stream.time_base, label})) {
      copy_stream_details(track->stream(), stream);
      routes_[stream.index] = {std::move(track), stream.time_base};
      return;
    }
  }
  context_.notices.warn(fmt::format("{}: {} ({}) cannot be carried over, and is left out", name_,
                                    label, avcodec_get_name(parameters.codec_id)));
}

void MediaWriter::add_caption_track() {
  const CodecParameters parameters(allocated(avcodec_parameters_alloc()));
  parameters->codec_type = AVMEDIA_TYPE_SUBTITLE;
  parameters->codec_id = AV_CODEC_ID_EIA_608;
  caption_track_ = place_track({*parameters, kNanoseconds, "the closed captions"});
}

std::unique_ptr<Track> MediaWriter::place_track(const TrackSource& source) {
  std::unique_ptr<Track> track = add_track(*muxer_, source, context_);
  if (track || source.parameters.codec_type != AVMEDIA_TYPE_SUBTITLE || target_.path == kPipeName ||
      is_url(target_.path)) {
    return track;
  }
  const std::string path = with_extension(target_.path, "mks");
  if (!companion_) {
    companion_ = std::make_unique<Muxer>(find_container(path, "matroska"), path,
                                         std::make_unique<OutputFile>(path, target_.policy));
  }
  track = add_track(*companion_, source, context_);
  if (track) {
    context_.notices.note(fmt::format("{}: cannot hold {}; see {}", name_, source.label, path));
  } else if (companion_->context().nb_streams == 0) {
    companion_.reset();
  }
  return track;
}

VideoWriter::Timing MediaWriter::timing() const {
  if (target_.container.has_timestamps) return Timing::timestamps;
  return routes_.empty() ? Timing::constant_rate : Timing::constant_rate_from_zero;
}

void MediaWriter::write(const Picture& picture) {
  naming(name_, [&] {
    write_tracks_before(start_ + picture.time);
    if (!picture.captions.empty() && !video_carries_captions_) write_captions(picture);
    write_video(video_->encode(picture));
    video_end_ = picture.time + picture.duration;
  });
}

void MediaWriter::finish(Time end) {
  naming(name_, [&] {
    write_video(video_->drain());
    write_tracks_before(end);
    for (auto& [index, route] : routes_) route.track->finish(video_end_);
    if (caption_track_) caption_track_->finish(video_end_);
    muxer_->finish();
    if (companion_) companion_->finish();
  });
  muxer_->commit();
  if (companion_) companion_->commit();
}

void MediaWriter::write_video(std::vector<Packet> packets) {
  const std::lock_guard lock(mutex_);
  for (Packet& packet : packets) muxer_->write(video_->stream(), std::move(packet), kNanoseconds);
}

void MediaWriter::write_tracks_before(Time time) {
  if (origin_.demuxer == nullptr) return;
  const std::lock_guard lock(mutex_);
  for (Packet& packet : origin_.demuxer->tracks().take_before(time)) {
    const auto found = routes_.find(packet->stream_index);
    if (found == routes_.end()) continue;
    const Route& route = found->second;
    if (!range_.holds(to_time(packet->pts, route.time_base))) continue;
    packet->pts = packet->dts = packet->pts - to_ticks(start_, route.time_base);
    route.track->write(std::move(packet));
  }
}

void MediaWriter::write_captions(const Picture& picture) {
  if (!caption_track_) {
    return context_.notices.warn(
        fmt::format("{}: the closed captions are left out; --codec h264 keeps them", name_));
  }
  Packet packet = make_packet();
  check(av_new_packet(packet.get(), static_cast<int>(picture.captions.size())),
        "cannot allocate a packet");
  std::memcpy(packet->data, picture.captions.data(), picture.captions.size());
  packet->pts = packet->dts = picture.time.count();
  const std::lock_guard lock(mutex_);
  caption_track_->write(std::move(packet));
}

}  // namespace headrace::media
