#pragma once

#include "api/boundary.h"
#include "cli/plan.h"

namespace headrace::v1 {

// One plan for all the steps.
cli::Plan plan_steps(const std::vector<Step>& steps, cli::Situation situation);

}  // namespace headrace::v1
