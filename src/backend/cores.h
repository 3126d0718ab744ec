#pragma once

namespace headrace {

// The cores that this process may run on.
int available_cores();
// How many threads the CPU device uses when asked for `threads` (0: all cores).
int usable_threads(int threads);

}  // namespace headrace
