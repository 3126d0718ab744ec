#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "base/error.h"
#include "engine/source.h"

namespace headrace {

// Whether a job ends before its input does, which decides what its files are called. Thread-safe.
class Ending {
 public:
  Ending(StopFlag& stop, std::function<bool()> is_interrupted,
         std::function<void(const std::string&)> warn)
      : stop_(stop), is_interrupted_(std::move(is_interrupted)), warn_(std::move(warn)) {}

  // A live input has no end of its own, so an interruption is its normal one.
  void set_live(bool is_live) { is_live_ = is_live; }
  bool is_early() const { return is_disk_full_ || (!is_live_ && is_interrupted_()); }

  // Stops the job as an interruption does, so that all its files are closed in good order.
  void meet_full_disk(const std::string& error) {
    std::call_once(first_error_, [&] { error_ = error; });
    is_disk_full_ = true;
    stop_ = true;
  }
  bool is_disk_full() const { return is_disk_full_; }
  void throw_if_disk_is_full() const {
    if (is_disk_full_) throw Error("{}", error_);
  }

  void warn(const std::string& text) const { warn_(text); }

 private:
  StopFlag& stop_;
  std::function<bool()> is_interrupted_;
  std::function<void(const std::string&)> warn_;
  std::atomic<bool> is_live_ = false;
  std::atomic<bool> is_disk_full_ = false;
  std::once_flag first_error_;
  std::string error_;
};

}  // namespace headrace
