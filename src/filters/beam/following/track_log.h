#pragma once

#include "filters/beam/following/follower.h"
#include "filters/environment.h"

namespace headrace::beam {

// Tells where each channel's talker is: a line of JSON ten times a second, and a summary.
class TrackLog {
 public:
  // `lines` may be null. Only the samples from `first` up to `end` are told of.
  TrackLog(TextOutput* lines, int channels, double rate, int64_t first, int64_t end)
      : lines_(lines), rate_(rate), first_(first), end_(end), channels_(channels) {}

  void add(int64_t sample, std::span<const Talker> talkers);
  // Where each channel was last aimed.
  std::vector<Target> targets() const;
  void tell_summary(Notices& notices) const;

 private:
  struct Channel {
    Talker latest{.direction = {1, 0, 0}};
    int64_t talkers = 0;
  };

  TextOutput* lines_;
  double rate_;
  int64_t first_;
  int64_t end_;
  std::vector<Channel> channels_;
  int64_t tenth_ = -1;
};

}  // namespace headrace::beam
