#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "io/media/tracks/input_track.h"

namespace headrace::media {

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

}  // namespace headrace::media
