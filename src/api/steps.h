#pragma once

#include "api/boundary.h"
#include "jobs/plan.h"

namespace headrace::v1 {

// One plan for all the steps.
jobs::Plan plan_steps(const std::vector<Step>& steps, jobs::Situation situation);

}  // namespace headrace::v1
