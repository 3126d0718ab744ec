#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "backend/device.h"

namespace headrace::bench {

struct Figure {
  std::string key;
  std::string label;
  std::string unit;
  double value = 0;
};

// A device as it is timed. The CPU comes twice: with all its threads, and with one.
struct Candidate {
  std::string name;  // as in "cuda 0"
  DeviceInfo device;
  double start_seconds = 0;
  std::vector<Figure> ceilings;

  // Zero if it was not measured.
  double ceiling(std::string_view key) const {
    const auto found = std::ranges::find(ceilings, key, &Figure::key);
    return found == ceilings.end() ? 0 : found->value;
  }
};

// Rates are in the job's unit. They are all absent where `remark` says why.
struct Timing {
  std::optional<double> kernel;
  std::optional<double> blocking;  // never on the CPU back end, which copies nothing
  std::optional<double> pipeline;
  std::string remark;  // what limits the pipeline
  bool has_failed = false;
};

struct SizeResult {
  std::string label;
  double estimated_core_seconds = 0;  // for one of the job's units, as `--backend auto` reckons
  double launches = 0;                // for one of the job's units
  std::vector<Timing> timings;        // one for each candidate
};

struct JobResult {
  std::string name;
  std::string unit;  // as in "frames"; the rates are so many a second
  std::vector<SizeResult> sizes;
};

struct Results {
  // The first is the CPU with all its threads, whose output the others' must agree with.
  std::vector<Candidate> candidates;
  std::vector<JobResult> jobs;
};

}  // namespace headrace::bench
