#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "engine/source.h"
#include "io/context.h"
#include "io/media/tracks/input_track.h"

namespace headrace::media {

// The sound of a video whose pictures are drawn from a recording. Its times are the recording's.
class Soundtrack {
 public:
  virtual ~Soundtrack() = default;

  virtual InputTrack track() const = 0;
  // Removes the packets before `time`, and gives them in order.
  virtual std::vector<TrackPacket> take_before(Time time) = 0;
  // No packet will be taken.
  virtual void drop() {}
};

// The first mono or stereo track of a video file that can be decoded. Null if it has none.
std::unique_ptr<Soundtrack> open_soundtrack(const std::string& path, const TimeRange& range,
                                            const IoContext& context);

// One channel of a recording, copied as the job reads it. Samples in pascals, or those of faint
// microphones, suit no player as they are, so they get a gain, which falls where they would clip.
class MicrophoneSoundtrack final : public Soundtrack {
 public:
  // The job's reading starts at sample `first`.
  MicrophoneSoundtrack(Rational rate, int64_t first);

  // Reads the sound through, to choose a channel and its gain. Without this it is the first, as is.
  void survey(Source& sound, const StopFlag& stop);
  // Once. The job must read that in place of `sound`. Both must outlive the reading.
  std::unique_ptr<Source> tap(Source& sound);

  InputTrack track() const override { return {.time_base = kNanoseconds, .formats = {format_}}; }
  std::vector<TrackPacket> take_before(Time time) override;
  void drop() override;

 private:
  class Tap;

  void add(int64_t position, const float* samples, size_t count, size_t channels);
  TrackPacket next_packet(size_t count);

  Rational rate_;
  size_t channel_ = 0;
  float gain_ = 1;
  SharedParameters format_;
  std::deque<float> waiting_;
  int64_t given_;  // the position of the first of those

  std::mutex mutex_;
  bool is_dropped_ = false;
  std::map<int64_t, std::vector<float>> arrived_;  // by position, as readers finish in any order
};

}  // namespace headrace::media
