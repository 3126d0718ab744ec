#pragma once

// Jobs and a program's own operators, as steps of the graph.

#include "api/boundary.h"
#include "graph/runner.h"

namespace headrace::v2 {

struct detail::Request {
  std::vector<graph::Step> steps;
};

using detail::Request, detail::request_of;

graph::Step step_of(const std::shared_ptr<Operator>& op);
std::vector<graph::Step> steps_of(const std::vector<Step>& steps);
Settings settings_of(const Options& options);

Device public_device_of(const DeviceInfo& info);

}  // namespace headrace::v2
