#include "io/media/tracks/track_reader.h"

#include <algorithm>

#include "io/media/tracks/audio_watch.h"

namespace headrace::media {

std::vector<InputTrack> TrackCatalog::tracks() const {
  const std::lock_guard lock(mutex_);
  std::vector<InputTrack> all;
  for (const auto& [index, track] : tracks_) {
    all.push_back(track);
    if (!is_complete_) all.back().span.reset();
  }
  return all;
}

void TrackCatalog::add(const AVStream& stream, SharedParameters declared) {
  const std::lock_guard lock(mutex_);
  if (is_complete_) return;
  AVDictionary* tags = nullptr;
  av_dict_copy(&tags, stream.metadata, 0);
  tracks_[stream.index] = {stream.index,
                           stream.time_base,
                           {tags, FreeThrough<av_dict_free>()},
                           stream.disposition,
                           {std::move(declared)}};
}

void TrackCatalog::note(const TrackPacket& packet) {
  constexpr size_t kOpeningPackets = 16;
  const std::lock_guard lock(mutex_);
  const Time time = packet.time();
  if (is_complete_ || time >= range_.end) return;
  InputTrack& track = tracks_.at(packet.packet->stream_index);
  std::optional<TimeRange>& span = track.span;
  const auto is_its = [&](const SharedParameters& format) {
    return format == packet.format || is_same_format(*format, *packet.format);
  };
  if (std::ranges::none_of(track.formats, is_its)) {
    // What came before the range does not count.
    if (!span) {
      track.formats.clear();
      track.opening.clear();
    }
    track.formats.push_back(packet.format);
  }
  if (track.is_audio() && track.formats.size() == 1 && track.opening.size() < kOpeningPackets)
    track.opening.push_back(clone(*packet.packet));
  if (!range_.holds(time) || !track.is_described()) return;
  const Time end = time + to_time(packet.packet->duration, track.time_base);
  span = {span ? span->start : time, span ? std::max(span->end, end) : end};
}

void TrackCatalog::complete_with(const TrackCatalog& survey) {
  const std::scoped_lock lock(mutex_, survey.mutex_);
  tracks_ = survey.tracks_;
  is_complete_ = true;
}

namespace {

constexpr size_t kMaxQueuedBytes = size_t{64} << 20;

size_t footprint(const AVPacket& packet) {
  constexpr size_t kBookkeeping = 256;
  return packet.size + kBookkeeping;
}

}  // namespace

void TrackQueue::push(Time time, TrackPacket packet) {
  std::unique_lock lock(mutex_);
  bytes_ += footprint(*packet.packet);
  packets_.emplace(time, std::move(packet));
  const bool overflows = bytes_ > kMaxQueuedBytes;
  lock.unlock();
  if (overflows && relief_) relief_();
}

bool TrackQueue::is_half_full() {
  const std::lock_guard lock(mutex_);
  return bytes_ > kMaxQueuedBytes / 2;
}

std::vector<TrackPacket> TrackQueue::take_before(Time time) {
  const std::lock_guard lock(mutex_);
  std::vector<TrackPacket> taken;
  while (!packets_.empty() && packets_.begin()->first < time) {
    taken.push_back(std::move(packets_.extract(packets_.begin()).mapped()));
    bytes_ -= footprint(*taken.back().packet);
  }
  return taken;
}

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
