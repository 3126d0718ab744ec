#include "io/media/tracks/track_reader.h"

#include <algorithm>

namespace headrace::media {

bool is_track(const AVStream& stream) {
  const AVMediaType type = stream.codecpar->codec_type;
  return type == AVMEDIA_TYPE_AUDIO || type == AVMEDIA_TYPE_SUBTITLE;
}

TrackReader::TrackReader(AVFormatContext& container, AVStream& video, TimeRange range)
    : container_(container), video_(video), catalog_(range) {
  is_loose_ = is_format("mpegts") || is_format("mpeg") || is_format("flv") || is_format("dv") ||
              (is_format("avi") && video.codecpar->codec_id == AV_CODEC_ID_DVVIDEO &&
               (container.ctx_flags & AVFMTCTX_NOHEADER) != 0);
  for (const AVStream* stream : std::span(container.streams, container.nb_streams)) {
    if (!is_track(*stream)) continue;
    add(*stream);
    has_changing_codec_ = has_changing_codec_ || may_change_format(stream->codecpar->codec_id);
  }
}

// An AVI file of type 1 has no audio stream of its own, and so no tag for one. HD is always 48 kHz.
bool TrackReader::is_in_dv_frames(const AVStream& stream) const {
  return (is_format("dv") || is_format("avi")) && stream.codecpar->codec_tag == 0 &&
         video_.codecpar->codec_id == AV_CODEC_ID_DVVIDEO && video_.codecpar->height <= 576;
}

void TrackReader::add(const AVStream& stream, bool is_unparsed) {
  Stream& added = streams_[stream.index];
  added.declared = copy_parameters(*stream.codecpar);
  catalog_.add(stream, added.declared);
  if (added.declared->codec_type != AVMEDIA_TYPE_AUDIO) return;
  AudioWatch::Setup setup{added.declared, stream.time_base};
  const AVCodecID codec = added.declared->codec_id;
  if (is_format("mpegts") && frame_syntax_of(codec) != AV_CODEC_ID_NONE)
    setup.parser.emplace(codec, stream.time_base, is_unparsed);
  if (is_in_dv_frames(stream))
    setup.dv_frame_rate = video_.codecpar->height == 576 ? Rational{25, 1} : Rational{30000, 1001};
  if (is_format("flv")) setup.flv = container_.pb;
  added.watch.emplace(std::move(setup));
}

void TrackReader::learn_from(const TrackReader& survey) {
  catalog_.complete_with(survey.catalog_);
  for (const InputTrack& track : catalog_.tracks()) {
    if (!is_format("mpegts") || !streams_.contains(track.index)) continue;
    AVStream& stream = *container_.streams[track.index];
    const AVCodecID syntax = frame_syntax_of(stream.codecpar->codec_id);
    const auto has_that_syntax = [&](const SharedParameters& format) {
      return frame_syntax_of(format->codec_id) == syntax;
    };
    if (std::ranges::all_of(track.formats, has_that_syntax)) continue;
    // libav has no parser for this, so the times come through as they are.
    add(stream, true);
    stream.codecpar->codec_id = AV_CODEC_ID_BIN_DATA;
  }
}

void TrackReader::take(Packet packet, std::deque<TrackPacket>& ready) {
  if (!packet) {
    for (auto& [index, stream] : streams_) {
      if (stream.watch) stream.watch->take(nullptr, ready);
    }
    return;
  }
  const int index = packet->stream_index;
  if (!streams_.contains(index)) add(*container_.streams[index]);
  Stream& stream = streams_.at(index);
  if (stream.watch) return stream.watch->take(std::move(packet), ready);
  ready.push_back({std::move(packet), stream.declared});
}

}  // namespace headrace::media
