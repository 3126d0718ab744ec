#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "engine/sink.h"
#include "engine/statistics.h"

namespace headrace::view {

// Keeps the latest unbroken stretch of a sound. Of one that passes much faster than it would be
// heard it catches only pieces, so the copying costs a job little. Thread-safe.
class SoundCatcher {
 public:
  struct Piece {
    std::vector<float> samples;  // with the channels interleaved
    int64_t end = 0;             // in the whole sound
  };

  SoundCatcher(int channels, double rate);

  int channels() const { return channels_; }
  // In frames, of a piece that it is sure to catch.
  int64_t longest_piece() const { return burst_ / 2; }

  void add(const HostBatch& batch);
  // Both wait briefly for sound past `after`, and give no samples if none comes.
  Piece latest(int64_t frames, int64_t after);
  Piece since(int64_t after);

 private:
  int64_t held() const { return std::ssize(samples_) / channels_; }
  Piece tail(int64_t frames) const;

  const int channels_;
  const double rate_;
  const int64_t burst_;
  std::mutex mutex_;
  std::condition_variable grown_;
  std::vector<float> samples_;
  int64_t end_ = 0;
  int64_t passed_ = 0;
  double allowance_;
  Clock::time_point allowed_at_ = Clock::now();
};

}  // namespace headrace::view
