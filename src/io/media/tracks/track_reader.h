#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "io/media/tracks/audio_watch.h"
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
  TimeRange range_;
  mutable std::mutex mutex_;
  std::map<int, InputTrack> tracks_;  // with their spans so far
  bool is_complete_ = false;
};

// Audio and subtitle packets that wait while their pictures go through the engine. Thread-safe.
class TrackQueue {
 public:
  // A track's packets must come with times that never fall.
  void push(Time time, TrackPacket packet);
  // Removes the packets before `time`, and gives them in order.
  std::vector<TrackPacket> take_before(Time time);
  bool is_half_full();

  // Where sound runs on without pictures, nothing would empty the queue. push() then calls
  // `relief`, which must. Set it while no other thread uses the queue.
  void on_overflow(std::function<void()> relief) { relief_ = std::move(relief); }

 private:
  std::mutex mutex_;
  std::multimap<Time, TrackPacket> packets_;
  size_t bytes_ = 0;
  std::function<void()> relief_;
};

bool is_track(const AVStream& stream);

// Gives each of a container's audio and subtitle packets its format, and lists their tracks.
class TrackReader {
 public:
  TrackReader(AVFormatContext& container, AVStream& video, TimeRange range);

  TrackCatalog& catalog() { return catalog_; }
  // Whether tracks may start or change after the opening.
  bool may_change() const { return is_loose_ || has_changing_codec_; }
  // Whether that is usual in the container, as in broadcasts and on tape.
  bool is_loose() const { return is_loose_; }
  // Before the first packet: another has read the whole range.
  void learn_from(const TrackReader& survey);

  // Adds the packets that become ready. Null gives all that are left.
  void take(Packet packet, std::deque<TrackPacket>& ready);

 private:
  struct Stream {
    SharedParameters declared;
    std::optional<AudioWatch> watch;
  };

  bool is_format(std::string_view name) const { return name == container_.iformat->name; }
  bool is_in_dv_frames(const AVStream& stream) const;
  void add(const AVStream& stream, bool is_unparsed = false);

  AVFormatContext& container_;
  AVStream& video_;
  TrackCatalog catalog_;
  std::map<int, Stream> streams_;
  bool is_loose_ = false;
  bool has_changing_codec_ = false;
};

}  // namespace headrace::media
