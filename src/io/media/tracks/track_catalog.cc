#include "io/media/tracks/track_catalog.h"

#include <algorithm>

#include "io/media/tracks/audio_watch.h"

namespace headrace::media {

std::vector<InputTrack> TrackCatalog::tracks() const {
  const std::lock_guard lock(mutex_);
  std::vector<InputTrack> all;
  for (const auto& [index, entry] : entries_) {
    all.push_back(entry.track);
    if (is_complete_) all.back().span = entry.span;
  }
  return all;
}

void TrackCatalog::add(const AVStream& stream, SharedParameters declared) {
  const std::lock_guard lock(mutex_);
  if (is_complete_) return;
  AVDictionary* tags = nullptr;
  av_dict_copy(&tags, stream.metadata, 0);
  entries_[stream.index].track = {stream.index,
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
  auto& [track, span] = entries_.at(packet.packet->stream_index);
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
    track.opening.push_back(Packet(allocated(av_packet_clone(packet.packet.get()))));
  if (!range_.holds(time) || !track.is_described()) return;
  const Time end = time + to_time(packet.packet->duration, track.time_base);
  span = {span ? span->start : time, span ? std::max(span->end, end) : end};
}

void TrackCatalog::complete_with(const TrackCatalog& survey) {
  const std::scoped_lock lock(mutex_, survey.mutex_);
  entries_ = survey.entries_;
  is_complete_ = true;
}

}  // namespace headrace::media
