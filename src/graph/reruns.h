// A job that is only watched may be run again, from another time and with other values of its
// filters' options. The filters are the same objects, so they keep what their analyses found.
#pragma once

#include "graph/input.h"

namespace headrace::graph {

// For a chain that is open, with `output` as its OUT.
Reruns offer_reruns(const FilterChain& chain, const JobInput& input, const std::string& output);

// The same for the user of a window, who may seek to before --start too.
Reruns offer_seeks(const FilterChain& chain, const JobInput& input);

// Sets the range and the options for the next run.
void prepare_rerun(FilterChain& chain, const Reruns& offer, const Rerun& rerun);

}  // namespace headrace::graph
