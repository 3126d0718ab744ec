#pragma once

#include "graph/batch_files.h"
#include "graph/job.h"

namespace headrace::graph {

void make_folder_for(const std::string& output);

// Calls `run` for each entry that is not finished, and goes on after one that fails. A program's
// findings get a line of JSON for each. Throws Error if all fail, or if the job itself does.
Summary run_batch(const Batch& batch, Job& job,
                  const std::function<Summary(const BatchEntry&)>& run);

}  // namespace headrace::graph
