#pragma once

#include <map>
#include <optional>

#include "io/media/libav.h"

namespace headrace::media {

// Puts the packets of all streams on one clock that starts at zero. In broadcast and disc formats
// it also closes the jumps where recordings were joined.
class StreamClocks {
 public:
  struct Reading {
    Time time;                 // never falls within a stream
    std::optional<Time> jump;  // how far the stream's own clock jumped before this packet
  };

  StreamClocks(Time start, bool may_jump) : latest_shift_(-start), may_jump_(may_jump) {}

  // Rewrites the packet's timestamps. Sound and subtitles that have none are given them.
  Reading adjust(AVPacket& packet, const AVStream& stream);

 private:
  struct Clock {
    Time shift{};
    std::optional<Time> expected;
    Time latest = Time::min();
  };

  void unwrap(AVPacket& packet, const AVStream& stream);
  std::optional<Time> follow_jump(Clock& clock, Time stamp);

  std::map<int, Clock> clocks_;
  std::optional<Time> latest_video_stamp_;
  Time latest_shift_;
  bool may_jump_;
};

// An AVI file has no timestamps. libav counts its chunks, and so silently closes up a damaged
// stretch, or ends early. This holds the count against the file's index and its header.
class AviTimes {
 public:
  // Before the packets are read. The stream must outlive this object.
  AviTimes(AVStream& video, bool has_index);

  // For every packet, in order. Returns whether pictures are missing just before it.
  bool restore(AVPacket& packet, const AVStream& stream);
  // Zero if the header does not say.
  Time stated_length() const;
  // After the last packet.
  bool ends_early() const;

 private:
  AVStream& video_;
  // These are in the video's time base.
  int64_t last_indexed_ = -1;
  int64_t reached_ = 0;
  int64_t missing_ = 0;
};

}  // namespace headrace::media
