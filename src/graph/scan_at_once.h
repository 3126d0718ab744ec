#pragma once

#include "graph/chain_run.h"

namespace headrace::graph {

// Scans each input that may be live on a thread of its own, and the files in turn on another. Each
// thread has its own filters and its own queues on the device, so none holds up the rest. `first`
// is open, and gets their findings. Gives how many inputs failed.
size_t scan_at_once(ChainRun& first);

}  // namespace headrace::graph
