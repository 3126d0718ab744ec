#include "io/media/muxing/multiplex.h"

#include <algorithm>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "io/media/muxing/metadata.h"

namespace headrace::media {

Multiplex::Multiplex(const MediaTarget& target, std::unique_ptr<OutputFile> file,
                     const VideoEncoder& video, Time start, const IoContext& context)
    : target_(target),
      start_(start),
      context_(context),
      muxer_(target.container, target.path, std::move(file)),
      video_(video.add_stream_to(muxer_)) {}

Multiplex::Multiplex(const MediaTarget& target, std::unique_ptr<OutputFile> file,
                     const AVCodecParameters& video, Time start, const IoContext& context)
    : target_(target),
      start_(start),
      context_(context),
      muxer_(target.container, target.path, std::move(file)),
      video_(muxer_.add_stream(video, {1, 90'000})) {}

void Multiplex::check_count() {
  const Container& container = target_.container;
  const std::span streams(muxer_.context().streams, muxer_.context().nb_streams);
  for (const auto& [type, limit, flag] :
       {std::tuple(AVMEDIA_TYPE_AUDIO, container.max_audio_tracks, "--audio"),
        std::tuple(AVMEDIA_TYPE_SUBTITLE, container.max_subtitle_tracks, "--subtitles")}) {
    const size_t count = std::ranges::count(
        streams, type, [](const AVStream* stream) { return stream->codecpar->codec_type; });
    if (count <= limit) continue;
    throw UsageError(
        "would have {} {} tracks, and this format holds {}; choose with {}, or write a .mkv file",
        count, av_get_media_type_string(type), limit, flag);
  }
}

void Multiplex::add_tracks(const std::vector<InputTrack>& tracks, const TrackRules& rules) {
  // FLAC and TrueHD in MP4 are standard, though libav 5 calls them experimental.
  if (!rules.audio_codec.empty())
    muxer_.context().strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;
  for (const InputTrack& source : tracks) {
    if (!source.is_described()) continue;
    if (std::unique_ptr<Track> track = place(source, rules)) {
      copy_stream_details(track->stream(), source);
      routes_[source.index] = {std::move(track), source.is_audio(), source.span};
      continue;
    }
    left_out_.insert(source.index);
    const std::string text =
        fmt::format("{}: {} ({}) cannot be carried over, and is left out", muxer_.name(),
                    source.label(), avcodec_get_name(source.parameters().codec_id));
    source.is_audio() ? context_.notices.damage(text) : context_.notices.warn(text);
  }
}

void Multiplex::start() {
  check_count();
  if (target_.container.is("mov")) spell_languages_for_quicktime(muxer_.context());
  muxer_.start();
  if (sidecar_) sidecar_->start();
}

std::unique_ptr<Track> Multiplex::place(const InputTrack& source, const TrackRules& rules) {
  std::unique_ptr<Track> track = add_track(muxer_, source, rules, context_);
  if (track || source.is_audio() || target_.path == kPipeName || is_url(target_.path)) return track;
  const std::string path = with_extension(target_.path, "mks");
  if (!sidecar_) {
    sidecar_.emplace(find_container(path, "matroska"), path,
                     std::make_unique<OutputFile>(path, target_.policy));
  }
  track = add_track(*sidecar_, source, rules, context_);
  if (track) {
    context_.notices.note(
        fmt::format("{}: cannot hold {}; see {}", muxer_.name(), source.label(), path));
  } else if (sidecar_->context().nb_streams == 0) {
    sidecar_.reset();
  }
  return track;
}

Track::Fit Multiplex::write_track(TrackPacket given) {
  AVPacket& packet = *given.packet;
  const auto found = routes_.find(packet.stream_index);
  if (found == routes_.end())
    return left_out_.contains(packet.stream_index) ? Track::Fit::whole : Track::Fit::none;
  Track& track = *found->second.track;
  const Track::Fit fit = track.fit(*given.format);
  packet.pts = packet.dts = packet.pts - to_ticks(start_, packet.time_base);
  if (fit != Track::Fit::none) track.write(std::move(given));
  return fit;
}

void Multiplex::reach(Time time) {
  for (const auto& [index, route] : routes_) {
    if (route.span && (time < route.span->start ||
                       (time > route.span->end && target_.container.ends_with_shortest))) {
      route.track->pause_until(time - start_);
    }
  }
}

void Multiplex::report_misfit(const InputTrack& track, Time time, Track::Fit fit,
                              Notices& notices) {
  if (!reported_.emplace(track.index, fit).second) return;
  const std::string text = fmt::format(
      "{}: near {}, {} {}", muxer_.name(), clock_text(time), track.label(),
      fit == Track::Fit::downmixed    ? "gains channels, which are mixed down"
      : routes_.contains(track.index) ? "changes its format, and that part is left out"
                                      : "starts too late for this output, and is left out");
  if (fit == Track::Fit::downmixed) return notices.warn(text);
  notices.damage(text);
}

void Multiplex::finish(Time video_end, bool is_hurried) {
  for (auto& [index, route] : routes_) route.track->finish(video_end);
  muxer_.finish(is_hurried);
  if (sidecar_) sidecar_->finish(is_hurried);
}

void Multiplex::commit() {
  muxer_.commit();
  if (sidecar_) sidecar_->commit();
}

}  // namespace headrace::media
