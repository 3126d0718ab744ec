#pragma once

#include <deque>
#include <list>
#include <map>

#include "io/media/multiplex.h"
#include "io/media/origin.h"

namespace headrace::media {

// Writes parts of a stream, with their sound, to files of their own. It holds the latest pictures,
// so a part may start before it is known to be wanted.
class ClipWriter {
 public:
  // The target's path is not used. No thread may read the origin's demuxer during construction or
  // destruction.
  ClipWriter(MediaTarget target, const Origin& origin, const IoContext& context);
  ClipWriter(const ClipWriter&) = delete;
  ClipWriter& operator=(const ClipWriter&) = delete;
  ~ClipWriter();

  // Between clips. Throws Error if pictures for `most_held` would take too much memory.
  void begin(const StreamFormat& format, Time most_held);
  // Over a gap of up to `longest_gap` it is repeated, so that a clip can start and end there.
  void hold(std::span<const std::byte> samples, FrameInfo info, Time longest_gap);
  void forget_before(Time time);
  // Before the first picture: no clip will start before `time`.
  void skip_to(Time time);

  void open(const std::string& path, Time start);
  void write_until(Time end);
  // Returns the file's name. It appears once its sound has come too.
  std::string close();
  void finish();

 private:
  struct Held {
    std::vector<std::byte> samples;
    Time time;
    Time duration;
  };
  struct Sound {
    std::deque<TrackPacket> packets;
    Time reached{};
  };
  struct Clip {
    std::string name;
    std::optional<VideoEncoder> video;
    std::optional<Multiplex> file;
    std::map<int, InputTrack> tracks;
    Time start{};
    Time end{};
    bool is_closed = false;
  };

  std::vector<InputTrack> chosen_sound() const;
  void drop_first_picture();
  void hold_once(std::span<const std::byte> samples, const FrameInfo& info);
  void pass_sound();
  void finish_first_clip();

  MediaTarget target_;
  Demuxer* demuxer_;
  HdrMetadata hdr_;
  IoContext context_;
  // What is worth saying about one clip holds for all, so it is said once.
  Notices unheard_{[](Severity, const std::string&) {}};
  bool has_opened_ = false;
  StreamFormat format_;
  std::vector<uint8_t> rotation_;  // libav's display matrix; empty for none
  std::deque<Held> pictures_;
  std::vector<std::byte> spare_;
  std::map<int, Sound> sounds_;  // by the input's stream index
  std::list<Clip> clips_;
};

}  // namespace headrace::media
