#pragma once

#include "api/boundary.h"
#include "jobs/plan.h"

namespace headrace::v1 {

// A program's own operator, as one of the engine's.
jobs::Plan plan_own_operator(const std::shared_ptr<Operator>& op, const StreamFormat& input);

}  // namespace headrace::v1
