#pragma once

#include <cstddef>
#include <functional>

namespace headrace::chunks {

// Calls `work` for each index below `count`, on up to `threads` cores; 0 is all. Callers with the
// same `threads` share those cores. `bytes` is the size of each piece of work. An exception is
// passed on.
void share_out(size_t count, size_t bytes, int threads, const std::function<void(size_t)>& work);

}  // namespace headrace::chunks
