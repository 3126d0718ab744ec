#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>

#include "io/media/tracks/input_track.h"

namespace headrace::media {

// Remembers, in a nameless file, all that went into an output, so that it can be multiplexed again.
// Of the video it keeps only the times, since the output has the rest.
class PacketSpool {
 public:
  explicit PacketSpool(const std::filesystem::path& output);

  // These two never fail: a spool that the disk has no room for fails in replay().
  void add_video(const AVPacket& packet);
  void add_track(const TrackPacket& packet);

  // Gives the video's packets, read from the finished output, and the tracks' with them. The first
  // call is of `begin`, with the video as that file describes it.
  void replay(const std::function<void(const AVCodecParameters&)>& begin,
              const std::function<void(Packet)>& take_video,
              const std::function<void(TrackPacket)>& take_track);

 private:
  struct Record;

  void add(const AVPacket& packet, int format);

  std::filesystem::path output_;
  std::unique_ptr<FILE, Free<fclose>> file_;
  std::vector<SharedParameters> formats_;
  int failure_ = 0;
};

}  // namespace headrace::media
