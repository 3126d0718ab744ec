#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "base/wall_time.h"
#include "engine/statistics.h"
#include "io/context.h"
#include "io/media/demuxing/video_packet.h"

namespace headrace::media {

// One connection to a camera. It takes packets off the network as they come, on a thread of its
// own, so that a busy moment loses none and their arrival tells the time. Thread-safe.
class Camera {
 public:
  // `read` gives the packets in order, and then one that is null. `tally` may be null.
  Camera(std::function<VideoPacket()> read, bool comes_in_segments, DecodingTally* tally,
         std::function<Clock::time_point()> now = Clock::now);
  ~Camera() { close(); }

  // Waits for its thread.
  void close();
  // Until then, next() reads for itself. It returns once wall_time() can be relied on.
  void start_receiving();
  // The first is a key frame. If the caller has fallen far behind, it passes over some.
  VideoPacket next();
  // Whether it last did so between those times.
  bool has_passed_over(Time start, Time end);
  // By the caller of next(). If none comes of the packets for long, they end.
  void note_good_picture() { undecodable_since_.reset(); }

  // For a read that waits: whether to give up, as the camera has fallen silent or is closed.
  bool is_given_up() const { return is_closing_ || now_() > deadline_.load(); }
  // When the picture of that time was taken. It follows the drift of the camera's clock, so it is
  // for recent pictures.
  WallTime wall_time(Time time);
  // It comes much faster than it plays, as a file does that is served with no length.
  bool is_recording();

  void set_end_cause(const std::string& cause);
  // Empty while it goes on, and if the sender closed it.
  std::string end_cause();

 private:
  struct Arrival {
    VideoPacket video;
    Clock::time_point time;
  };

  // A packet's own time, and that of its arrival.
  struct Progress {
    Time time{};
    Clock::time_point arrival;
  };

  bool receive_one();
  VideoPacket read_by_deadline();
  void follow_clock(Time time, Clock::time_point now);
  bool is_up_to_date() const;
  bool has_outrun(const std::optional<Progress>& since) const;
  void catch_up();

  const std::function<VideoPacket()> read_;
  const bool comes_in_segments_;
  DecodingTally* const tally_;
  const std::function<Clock::time_point()> now_;
  std::atomic<bool> is_closing_ = false;
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();
  Time patience_;
  bool has_key_frame_ = false;
  std::optional<Clock::time_point> undecodable_since_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable up_to_date_;
  std::deque<Arrival> waiting_;
  size_t waiting_bytes_ = 0;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::string end_cause_;
  std::optional<Progress> first_;
  Progress latest_;
  // The first of these two is at least a moment old.
  std::optional<Progress> earlier_;
  Progress recent_;
  int64_t packets_at_pace_ = 0;  // in a row
  bool was_held_up_ = false;
  std::optional<Time> passed_over_;  // the time of a packet amid the latest that were
  // When the stream's time zero was, by the promptest packet of this period and of the one before.
  WallTime zero_ = WallTime::max();
  WallTime earlier_zero_ = WallTime::max();
  Clock::time_point period_end_;
  std::jthread thread_;
};

}  // namespace headrace::media
