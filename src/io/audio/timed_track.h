#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "io/media/libav.h"

namespace headrace::audio {

// Decodes a track, and gives each sample its place. Timestamps are often rounded or come from
// another clock, so samples follow each other unless those jump. Times are in samples.
class TimedTrack {
 public:
  using Range = std::pair<int64_t, int64_t>;

  // No gap is believed that goes on past `latest_seconds`.
  TimedTrack(const AVStream& stream, double latest_seconds);

  const AVStream& stream() const { return *stream_; }
  int channels() const { return channels_; }
  double tick() const { return tick_; }
  // On the file's clock, once it is known.
  std::optional<double> start() const { return start_; }
  int64_t end() const { return delay_ + end_; }
  // Since its last good samples.
  bool has_lost_packets() const { return has_lost_packets_; }

  void delay_by(int64_t samples) { delay_ = samples; }
  void trim_to(int64_t length) { end_ = std::min(end_, length); }

  // Null drains it.
  void decode(const AVPacket* packet);

  // Writes its samples from `first` on into rows of `width`, and forgets them.
  void move_out(int64_t first, int64_t count, float* to, int width);
  size_t held_values() const { return held_values_; }

  // Where timestamps jumped, of those that begin before `end`. A step back ends before it begins.
  std::optional<Range> take_jump_before(int64_t end);

 private:
  struct Piece {
    int64_t first = 0;
    std::vector<float> samples;
  };

  std::optional<double> time_of(int64_t ticks) const;
  void lose(int64_t ticks);
  void add(const AVFrame& frame);
  int64_t jump_to(double time, double step, const AVFrame& frame) const;

  const AVStream* stream_;
  int channels_;
  int rate_;
  double tick_;
  double latest_;
  media::CodecContext decoder_;
  media::Frame frame_ = media::make_frame();
  std::deque<Piece> pieces_;
  std::deque<Range> jumps_;
  size_t held_values_ = 0;
  std::optional<double> start_;
  std::optional<double> next_time_;
  int64_t delay_ = 0;  // behind the track that starts first
  int64_t end_ = 0;
  bool has_lost_packets_ = false;
};

}  // namespace headrace::audio
