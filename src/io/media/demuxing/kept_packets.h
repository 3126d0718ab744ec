#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "io/media/demuxing/video_packet.h"

namespace headrace::media {

// A video's latest packets, from a key frame on, so that parts of it can be copied. They are
// numbered in the order of decoding, and timed in nanoseconds. Thread-safe.
class KeptPackets {
 public:
  struct KeyFrame {
    int64_t number = 0;
    Time time{};
    // Headers that the container has given beside the packets since its opening.
    std::vector<uint8_t> extradata;
    Packet packet;
  };

  // `time` is that of its decoding.
  void push(const AVPacket& packet, const AVStream& stream, Time time);
  // Keeps the last key frame that is shown by that time, and what follows it.
  void forget_before(Time time);
  void clear();
  // Keeps nothing from now on.
  void close();

  // Whether the packets so far say when they are shown.
  bool have_times();
  // The last that is shown by that time, or else the first.
  std::optional<KeyFrame> key_frame_for(Time time);
  // From number `next` on, which it moves along: all that the pictures shown before `end` need.
  std::vector<Packet> copy_until(Time end, int64_t& next);

 private:
  struct Entry {
    Packet packet;
    std::shared_ptr<const std::vector<uint8_t>> extradata;
  };

  // Of the key frames.
  std::optional<int64_t> last_shown_by(Time time) const;
  const Entry& at(int64_t number) const { return entries_.at(number - first_); }

  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::deque<int64_t> key_frames_;
  int64_t first_ = 0;
  std::shared_ptr<const std::vector<uint8_t>> extradata_;
  bool lacks_times_ = false;
  bool is_closed_ = false;
};

}  // namespace headrace::media
