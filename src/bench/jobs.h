#pragma once

#include <functional>
#include <memory>

#include "engine/operator.h"

namespace headrace::bench {

// Fresh operators, for one run.
struct Rig {
  std::vector<std::unique_ptr<Operator>> operators;
  // Adds what must agree of an output frame to a list. None: all of its bytes.
  std::function<void(std::span<const std::byte>, std::vector<std::byte>&)> excerpt;
};

// A job at one size.
struct Case {
  StreamFormat format;
  std::vector<std::byte> clip;  // whole strides, which are played over and over
  std::function<Rig()> make_rig;
  int64_t min_frames = 3;      // that show the whole of the job's work
  double units_per_frame = 1;  // of input
  double core_seconds_per_frame = 0;
  // Of floats, as a part of the largest. Zero asks for the same bytes.
  double tolerance = 0;
};

struct JobPlan {
  std::string name;
  std::string unit;
  // From the smallest, each with its label. A case is made when it is wanted, as its clip is large.
  std::vector<std::pair<std::string, std::function<Case()>>> sizes;
};

std::vector<JobPlan> every_job();

}  // namespace headrace::bench
