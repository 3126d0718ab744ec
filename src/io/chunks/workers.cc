#include "io/chunks/workers.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <map>
#include <mutex>

#include "backend/cpu/cpu_device.h"

namespace headrace::chunks {
namespace {

tbb::task_arena& arena_of(int threads) {
  static std::mutex mutex;
  // Never destroyed, as a job may still be running when its program exits.
  static auto& arenas = *new std::map<int, tbb::task_arena>;
  const std::lock_guard lock(mutex);
  return arenas.try_emplace(threads, threads).first->second;
}

}  // namespace

void share_out(size_t count, size_t bytes, int threads, const std::function<void(size_t)>& work) {
  // Less than this is not worth waking a thread for.
  constexpr size_t kMinBytesPerTask = 1 << 16;
  const tbb::blocked_range<size_t> whole(0, count, kMinBytesPerTask / (bytes + 1) + 1);
  const auto run_part = [&](const tbb::blocked_range<size_t>& part) {
    for (size_t i = part.begin(); i < part.end(); ++i) work(i);
  };
  if (!whole.is_divisible() || usable_threads(threads) == 1) return run_part(whole);
  arena_of(usable_threads(threads)).execute([&] { tbb::parallel_for(whole, run_part); });
}

}  // namespace headrace::chunks
