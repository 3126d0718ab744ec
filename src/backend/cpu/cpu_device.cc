#include "backend/cpu/cpu_device.h"

#include <hwy/targets.h>
#include <sys/mman.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>

#include "backend/cpu/native_module.h"
#include "base/error.h"
#include "base/host_memory.h"
#include "base/number_text.h"
#include "base/text.h"

namespace headrace {
namespace {

class HostMemory final : public Buffer, public PinnedMemory {
 public:
  explicit HostMemory(size_t size) : size_(size) {
    constexpr size_t kCacheLine = 64;
    const size_t alignment = size >= kHugePageBytes ? kHugePageBytes : kCacheLine;
    void* address = nullptr;
    if (posix_memalign(&address, alignment, size) != 0) {
      throw Error("cannot allocate {} of memory", memory_text(static_cast<double>(size)));
    }
    data_.reset(static_cast<std::byte*>(address));
    // A kernel walks many rows of several frames at once, more than the TLB holds in small pages.
    if (size >= kHugePageBytes) madvise(address, size, MADV_HUGEPAGE);
  }

  std::span<std::byte> host_bytes() override { return bytes(); }
  std::span<std::byte> bytes() override { return {data_.get(), size_}; }

 private:
  std::unique_ptr<std::byte, decltype(&std::free)> data_{nullptr, &std::free};
  size_t size_;
};

struct CpuKernel final : Kernel {
  std::function<void(const CpuTask&)> function;
  double item_cost = 1;
  // Gives a core the same rows launch after launch, while their history is still in its cache.
  tbb::affinity_partitioner partitioner;
};

struct CpuEvent final : Event {
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

std::byte* pointer(Address address) { return address.buffer->host_bytes().data() + address.offset; }

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : Device(describe_cpu()), threads_(threads), arena_(threads) {}

  std::unique_ptr<Buffer> allocate(size_t bytes) override {
    return std::make_unique<HostMemory>(bytes);
  }
  std::unique_ptr<PinnedMemory> allocate_pinned(size_t bytes) override {
    return std::make_unique<HostMemory>(bytes);
  }
  std::unique_ptr<Kernel> load(const KernelCode& code) override {
    auto kernel = std::make_unique<CpuKernel>();
    kernel->function = code.cpu;
    kernel->item_cost = code.cpu_item_cost;
    if (code.cpu == nullptr) kernel->function = load_native(code.module->source, code.gpu_name);
    return kernel;
  }

  void upload(Address to, std::span<const std::byte> from) override {
    std::memcpy(pointer(to), from.data(), from.size());
  }
  void download(std::span<std::byte> to, Address from) override {
    std::memcpy(to.data(), pointer(from), to.size());
  }
  void copy(Address to, Address from, size_t bytes) override {
    constexpr size_t kMinBytesPerTask = 1 << 17;
    const auto copy_part = [&](const tbb::blocked_range<size_t>& part) {
      std::memcpy(pointer(to + part.begin()), pointer(from + part.begin()), part.size());
    };
    const tbb::blocked_range<size_t> whole(0, bytes, kMinBytesPerTask);
    if (threads_ == 1 || !whole.is_divisible()) return copy_part(whole);
    arena_.execute([&] { tbb::parallel_for(whole, copy_part); });
  }
  void fill(Address to, std::byte value, size_t bytes) override {
    std::fill_n(pointer(to), bytes, value);
  }

  void launch(Kernel& kernel, const Launch& launch) override {
    auto& cpu_kernel = static_cast<CpuKernel&>(kernel);
    std::array<std::byte*, kMaxKernelBuffers> pointers{};
    auto* end =
        std::transform(launch.inputs.begin(), launch.inputs.end(), pointers.data(), pointer);
    end = std::transform(launch.outputs.begin(), launch.outputs.end(), end, pointer);
    const auto run_rows = [&](const tbb::blocked_range<size_t>& rows) {
      cpu_kernel.function({{pointers.data(), end},
                           launch.parameters.data(),
                           rows.begin(),
                           rows.end(),
                           launch.items.columns});
    };

    // Less work than this is not worth waking a thread for.
    constexpr double kMinCostPerTask = 8192;
    const double row_cost = static_cast<double>(launch.items.columns) * cpu_kernel.item_cost;
    const tbb::blocked_range<size_t> rows(
        0, launch.items.rows, static_cast<size_t>(std::ceil(kMinCostPerTask / row_cost)));
    if (threads_ == 1 || !rows.is_divisible()) {
      run_rows(rows);
    } else {
      arena_.execute([&] { tbb::parallel_for(rows, run_rows, cpu_kernel.partitioner); });
    }
  }

  EventPtr record(Queue /*queue*/) override { return std::make_shared<CpuEvent>(); }
  void queue_wait(Queue /*queue*/, const EventPtr& /*event*/) override {}
  void host_wait(const Event& /*event*/) override {}
  std::chrono::nanoseconds elapsed(const Event& from, const Event& to) override {
    return static_cast<const CpuEvent&>(to).time - static_cast<const CpuEvent&>(from).time;
  }

 private:
  int threads_;
  tbb::task_arena arena_;
};

// A container's limit ends a process without a message, so it counts too.
uint64_t usable_memory() {
  const auto installed = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  uint64_t limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(installed, limit)
                                                             : installed;
}

}  // namespace

int available_cores() { return tbb::info::default_concurrency(); }

int usable_threads(int threads) {
  const int cores = available_cores();
  return threads > 0 ? std::min(threads, cores) : cores;
}

DeviceInfo describe_cpu() {
  // Highway gives better targets lower bits.
  const int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  const int cores = available_cores();
  return {.backend = Backend::cpu,
          .name = fmt::format("{} with {}", counted(cores, "core"),
                              targets == 0 ? "no SIMD" : hwy::TargetName(targets & -targets)),
          .memory_bytes = usable_memory()};
}

std::unique_ptr<Device> open_cpu_device(int threads) {
  return std::make_unique<CpuDevice>(usable_threads(threads));
}

}  // namespace headrace
