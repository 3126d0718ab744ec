#pragma once

// --each: a batch in which each file of arrays gets an output of its own.

#include "graph/batch_files.h"
#include "graph/runner.h"

namespace headrace::graph {

// The last name is a folder, or has {} for each input's name. It changes nothing on the disk.
Batch list_each(const std::vector<std::string>& names, const FilterChain& chain);

// The request for one entry: a file that a filter writes, such as a plot, gets the entry's label,
// and its folder is made. Without a label, those files are left out.
Request request_for(const std::string& label, Request request, const FilterChain& chain);

}  // namespace headrace::graph
