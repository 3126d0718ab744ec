#pragma once

#include <map>
#include <mutex>

#include "io/media/tracks/input_track.h"

namespace headrace::media {

// What an input's tracks have turned out to hold in a range, as far as it has been read.
// Thread-safe.
class TrackCatalog {
 public:
  explicit TrackCatalog(TimeRange range) : range_(range) {}

  const TimeRange& range() const { return range_; }
  // In the order of their streams.
  std::vector<InputTrack> tracks() const;

  // Once for each stream, before its packets.
  void add(const AVStream& stream, SharedParameters declared);
  void note(const TrackPacket& packet);
  // Takes over all that another has seen, which was the whole range. Nothing is added after that.
  void complete_with(const TrackCatalog& survey);
  bool is_complete() const { return is_complete_; }

 private:
  struct Entry {
    InputTrack track;
    std::optional<TimeRange> span;  // so far
  };

  TimeRange range_;
  mutable std::mutex mutex_;
  std::map<int, Entry> entries_;
  bool is_complete_ = false;
};

}  // namespace headrace::media
