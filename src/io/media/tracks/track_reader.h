#pragma once

#include <deque>
#include <map>

#include "io/media/tracks/audio_watch.h"
#include "io/media/tracks/track_catalog.h"

namespace headrace::media {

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
