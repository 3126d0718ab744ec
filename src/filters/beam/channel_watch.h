#pragma once

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "base/notices.h"

namespace headrace::beam {

// Calibrates sound and makes it finite, and warns of its faults a second at a time: silence,
// doubled channels, and samples that were replaced.
class ChannelWatch {
 public:
  // `numbers` are the channels' own, for messages. A live sound's end may never come, so all that
  // is found in it is told at once.
  ChannelWatch(std::vector<int> numbers, const std::vector<double>& factors, double rate,
               bool is_live, Notices& notices);

  // Where position 0 is in the input, for messages.
  void start_at(int64_t sample) { first_sample_ = sample; }
  // For the `count` samples from `position` on. Several threads may call it, in any order.
  void condition(float* samples, int64_t position, int64_t count);
  void finish();

 private:
  struct Survey {
    explicit Survey(size_t channels);
    std::vector<float> lowest;
    std::vector<float> highest;
    std::vector<uint32_t> digests;
    int64_t samples = 0;
    int64_t replaced = 0;
  };

  Survey scan(float* samples, int64_t count) const;
  void add(int64_t stretch, const Survey& part);
  void judge_next(const Survey& survey);
  void judge_channels(const Survey& survey, const std::string& when);

  std::vector<int> numbers_;
  std::vector<float> factors_;
  double rate_;
  int64_t stretch_samples_;
  bool is_live_;
  Notices& notices_;
  int64_t first_sample_ = 0;

  std::mutex mutex_;
  std::map<int64_t, Survey> stretches_;  // those not yet judged
  int64_t judged_ = 0;
  int64_t replaced_ = 0;
  bool has_heard_sound_ = false;
  bool has_told_silence_ = false;
  std::set<size_t> doubled_;
};

}  // namespace headrace::beam
