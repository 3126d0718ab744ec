#pragma once

#include <functional>
#include <memory>

#include "engine/operator.h"
#include "engine/source.h"
#include "engine/statistics.h"

namespace headrace::bench {

// Fresh operators, for one run.
struct Rig {
  std::vector<std::unique_ptr<Operator>> operators;
  // Adds what must agree of an output frame to a list.
  std::function<void(std::span<const std::byte>, std::vector<std::byte>&)> excerpt =
      [](auto frame, auto& list) { list.insert(list.end(), frame.begin(), frame.end()); };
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

// One run of a case on a device.
struct Trial {
  enum class Kind { check, pipeline, blocking };

  Kind kind = Kind::check;
  // It reads so many frames, and goes on until so much time has passed.
  int64_t frames = 0;
  double seconds = 0;
  int threads = 0;
};

struct Outcome {
  Totals totals;
  int64_t launches = 0;
  std::vector<std::byte> output;  // of a check

  double seconds_per_frame(Time total) const {
    return seconds(total) / static_cast<double>(totals.frames_in);
  }
};

// Throws Error if `interrupted` is raised.
Outcome run_trial(const Case& job, const Trial& trial, Device& device, const StopFlag& interrupted);

bool agree(const Outcome& outcome, const Outcome& reference, double tolerance);

}  // namespace headrace::bench
