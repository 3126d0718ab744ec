#pragma once

#include "jobs/plan.h"

namespace headrace::cli {

// Every subcommand is written in these.
using jobs::Caller, jobs::ExitStatus, jobs::Printout;
using jobs::Job, jobs::JobOptions, jobs::Workload;
using jobs::Plan, jobs::Planner, jobs::Situation;
using enum jobs::ExitStatus;

}  // namespace headrace::cli
