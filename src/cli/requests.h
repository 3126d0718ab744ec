#pragma once

// Jobs as a program asks for them. An option is a flag of the command without its dashes, and is
// read by the same code. Mistakes throw UsageError.

#include <string>
#include <utility>
#include <vector>

#include "cli/job_names.h"
#include "io/video_output.h"

namespace headrace::cli {

using Settings = std::vector<std::pair<std::string, std::string>>;

void require_job(const std::string& name);
bool compiles_kernels(const std::string& name);

// As the command would. Printed results are JSON.
void run_on_files(const std::string& name, const Settings& settings,
                  const std::vector<std::string>& files, Caller& caller);

// It refuses an input of the wrong kind.
Planner parse_step(const std::string& name, const Settings& settings);

// Where a stream runs. With `output`, also how a file is read and written.
JobOptions parse_placement(const Settings& settings, VideoOutputOptions* output);

}  // namespace headrace::cli
