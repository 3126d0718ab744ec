#pragma once

#include "graph/input.h"
#include "graph/job_files.h"

namespace headrace::graph {

// A chain of video filters as a frame server needs it: its results have numbers, and a run can
// start at any of them. They are those of a file with a constant rate, whatever the start.
class Clip {
 public:
  // Each source has the same frames at an even rate, with stated times. It knows their number, and
  // passes over those that narrow() lets it.
  using Opener = std::function<std::shared_ptr<Source>()>;
  struct Result {
    int64_t number = 0;
    std::span<const std::byte> samples;  // none if it repeats the one before
    FrameInfo info;
  };
  // Gets them in order, a few at a time, from any thread.
  using Receiver = std::function<void(std::span<const Result>)>;

  // Runs the filters' analyses. Throws Error.
  Clip(const std::vector<Step>& steps, Opener open, Caller& caller);

  const StreamFormat& format() const { return format_; }
  bool is_deinterlaced() const { return is_deinterlaced_; }
  // By the two rates. Film with edits may give a few pictures more, or fewer, and then repeats its
  // last.
  int64_t length() const { return length_; }

  // To the end. The source or the receiver may throw RunAbandoned to return sooner. The last result
  // comes after the run's warnings, since a frame server may never call again once it has that.
  void run_from(int64_t first, const Receiver& receiver);

 private:
  class Numberer;
  // When its frame starts, and which of that one's fields it starts with.
  using PictureId = std::pair<Time, int>;

  JobInput open_from(Time start);
  FilterInput describe(const JobInput& input, bool has_constant_rate) const;
  void run(JobInput& input, const ChainPlan& plan, Sink& sink);
  void make_index();

  Opener open_;
  FilterChain chain_;
  Job job_;
  JobFiles files_;
  Rational input_rate_;
  int64_t input_length_ = 0;
  StreamFormat format_;
  int64_t length_ = 0;
  bool is_deinterlaced_ = false;
  Time patience_{};
  // In film, a picture's number depends on every edit before it. The index has each result's.
  bool needs_index_ = false;
  std::vector<PictureId> index_;
};

}  // namespace headrace::graph
