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

}  // namespace headrace::media
