#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "base/error.h"
#include "base/notices.h"
#include "engine/source.h"

namespace headrace {

enum class DecoderChoice { automatic, gpu, cpu };

// Counts of the pictures that libav has decoded.
struct DecodingTally {
  std::atomic<int64_t> all = 0;
  std::atomic<int64_t> in_segments = 0;
  std::atomic<int64_t> on_gpu = 0;
  std::atomic<int64_t> dropped = 0;  // by cameras that the job fell behind, and so never decoded
};

// Whether a job ends before its input does, which decides what its files are called. Thread-safe.
class Ending {
 public:
  Ending(StopFlag& stop, std::function<bool()> is_interrupted,
         std::function<void(const std::string&)> warn)
      : stop_(stop), is_interrupted_(std::move(is_interrupted)), warn_(std::move(warn)) {}

  // A live input has no end of its own, so an interruption is its normal one.
  void set_live(bool is_live) { is_live_ = is_live; }
  bool is_early() const { return has_failed_ || (!is_live_ && is_interrupted_()); }

  // Stops the job as an interruption does, so that all its files are closed in good order.
  void meet_full_disk(const std::string& error) {
    is_disk_full_ = true;
    meet_unreadable_input(error);
  }
  // Likewise, but a batch can go on to its next input.
  void meet_unreadable_input(const std::string& error) {
    const std::lock_guard lock(mutex_);
    if (!has_failed_) error_ = error;
    has_failed_ = true;
    stop_ = true;
  }
  void forget_unreadable_input() { has_failed_ = is_disk_full_.load(); }
  bool has_failed() const { return has_failed_; }
  const std::string& error() const { return error_; }
  void throw_if_failed() const {
    if (has_failed_) throw Error("{}", error_);
  }

  void warn(const std::string& text) const { warn_(text); }

 private:
  StopFlag& stop_;
  std::function<bool()> is_interrupted_;
  std::function<void(const std::string&)> warn_;
  std::atomic<bool> is_live_ = false;
  std::atomic<bool> is_disk_full_ = false;
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;
  std::string error_;
};

// What sources and sinks share with the job that they belong to.
struct IoContext {
  Notices& notices;
  const StopFlag& stop;
  int threads = 0;  // for decoders and encoders; 0 is all cores
  bool follows_links = false;
  DecoderChoice decoder = DecoderChoice::automatic;
  int decoders = 0;  // at work on one video at once; 0 is as many as pay
  DecodingTally* tally = nullptr;
  bool feeds_encoder = false;  // which then sets the speed
  Ending* ending = nullptr;
  bool is_played = false;    // so it must start and seek at once, and may be paused
  bool prefers_udp = false;  // for RTSP
  // If the job watches for motion: how many of its inputs are live, and at least 1. It must hear of
  // each picture promptly, and of all damage.
  int watched_inputs = 0;

  // For each input of frames, as it is opened.
  void note_input(bool is_live) const {
    if (ending != nullptr) ending->set_live(is_live);
  }
  bool ends_early() const { return ending != nullptr && ending->is_early(); }

  IoContext reporting_to(Notices& other) const {
    return {other, stop,          threads, follows_links, decoder,     decoders,
            tally, feeds_encoder, ending,  is_played,     prefers_udp, watched_inputs};
  }
};

}  // namespace headrace
