#pragma once

// A job apart from its input and output, as one step of a program's own stream.

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "engine/feed.h"
#include "jobs/job.h"

namespace headrace::jobs {

struct Situation {
  Job& job;
  StreamFormat input;
  std::optional<int64_t> length;  // where all the input is at hand
  // If set, it shows an operator the input's first frames, until it has seen enough.
  std::function<void(Operator&, const Workload&, const std::function<bool()>& is_enough)> rehearse;
};

struct Plan {
  std::vector<Operator*> in_order() const {
    std::vector<Operator*> all(operators.size());
    std::ranges::transform(operators, all.begin(), &std::unique_ptr<Operator>::get);
    return all;
  }

  std::vector<std::unique_ptr<Operator>> operators;
  Workload workload;
  StreamFormat output;        // for a next step, which cannot follow one that interprets
  std::vector<int64_t> axes;  // of a result whose rows stand for several
  HostWork host_work;
  // The host work changes every sample, so frames on the device cannot go without it.
  bool needs_host_input = false;
  // The host work makes the operators' input, which has this format.
  std::optional<StreamFormat> made_input;
};

using Planner = std::function<Plan(const Situation&)>;

}  // namespace headrace::jobs
