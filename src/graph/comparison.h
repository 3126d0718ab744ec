#pragma once

#include <mutex>

#include "engine/framing.h"
#include "engine/pipeline.h"
#include "io/output_file.h"

namespace headrace::graph {

// A PNG file of a few moments of a run, with the input beside the result.
class Comparison {
 public:
  // It claims the file at once.
  Comparison(const std::string& path, const OutputPolicy& policy);
  ~Comparison();

  // Adds what keeps the pictures. The results show that `part` of the input's.
  void join(Pipeline& pipeline, const Framing& part, const Orientation& orientation);
  // After the run.
  void write();

 private:
  class InputTap;
  class ResultTap;

  struct Picture {
    StreamFormat format;
    std::vector<std::byte> samples;
  };
  struct Moment {
    int64_t number = 0;
    Time time{};
    Picture before;
    Picture after;
  };

  bool is_due(int64_t number);
  std::vector<const Moment*> chosen() const;

  OutputFile file_;
  Framing part_;
  Orientation orientation_;
  std::unique_ptr<InputTap> input_tap_;
  std::unique_ptr<ResultTap> result_tap_;
  std::mutex mutex_;  // the taps are on two threads
  std::vector<Moment> moments_;
  int64_t spacing_ = 1;  // in frames
};

}  // namespace headrace::graph
