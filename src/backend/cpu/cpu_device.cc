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
#include <optional>
#include <utility>

#include "backend/cpu/native_module.h"
#include "base/arithmetic.h"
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

// A launch that can run later.
struct CpuLaunch {
  void run(size_t first_row, size_t end_row) const {
    kernel->function({std::span(pointers).first(buffers), parameters, first_row, end_row, columns});
  }
  double row_cost() const { return static_cast<double>(columns) * kernel->item_cost; }

  CpuKernel* kernel = nullptr;
  std::array<std::byte*, kMaxKernelBuffers> pointers{};
  size_t buffers = 0;
  size_t columns = 0;
  const void* parameters = nullptr;
  std::vector<std::byte> kept_parameters;
};

struct CpuEvent final : Event {
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

std::byte* pointer(Address address) { return address.buffer->host_bytes().data() + address.offset; }

// After a pause, oneTBB's workers are asleep. Waking them takes longer than a packet of sound does,
// and they then spin until long after it. So work stays on its own thread until it proves long.
class PacketGate {
 public:
  bool is_worth_sharing(double cost) {
    constexpr std::chrono::microseconds kShortestPause(1000);
    constexpr std::chrono::microseconds kLongestPacket(500);
    constexpr double kMaxCost = 1 << 19;
    const auto now = std::chrono::steady_clock::now();
    if (now - latest_ > kShortestPause) busy_since_ = now;
    return cost > kMaxCost || now - busy_since_ > kLongestPacket;
  }
  void end_launch() { latest_ = std::chrono::steady_clock::now(); }

 private:
  std::chrono::steady_clock::time_point busy_since_;
  std::chrono::steady_clock::time_point latest_;
};

class CpuDevice final : public Device {
 public:
  CpuDevice(int threads, bool takes_packets)
      : Device(describe_cpu()), threads_(threads), arena_(threads) {
    if (takes_packets) gate_.emplace();
  }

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
    run_waiting();
    std::memcpy(pointer(to), from.data(), from.size());
  }
  void download(std::span<std::byte> to, Address from) override {
    run_waiting();
    std::memcpy(to.data(), pointer(from), to.size());
  }
  void copy(Address to, Address from, size_t bytes) override {
    constexpr size_t kMinBytesPerTask = 1 << 17;
    run_waiting();
    const auto copy_part = [&](const tbb::blocked_range<size_t>& part) {
      std::memcpy(pointer(to + part.begin()), pointer(from + part.begin()), part.size());
    };
    const tbb::blocked_range<size_t> whole(0, bytes, kMinBytesPerTask);
    if (threads_ == 1 || !whole.is_divisible()) return copy_part(whole);
    arena_.execute([&] { tbb::parallel_for(whole, copy_part); });
  }
  void fill(Address to, std::byte value, size_t bytes) override {
    run_waiting();
    std::fill_n(pointer(to), bytes, value);
  }

  void launch(Kernel& kernel, const Launch& launch) override {
    CpuLaunch bound{.kernel = &static_cast<CpuKernel&>(kernel),
                    .columns = launch.items.columns,
                    .parameters = launch.parameters.data()};
    for (const auto addresses : {launch.inputs, launch.outputs}) {
      for (const Address address : addresses) bound.pointers.at(bound.buffers++) = pointer(address);
    }
    if (launch.items.rows == banded_rows_) {
      bound.kept_parameters.assign(launch.parameters.begin(), launch.parameters.end());
      bound.parameters = bound.kept_parameters.data();
      waiting_.push_back(std::move(bound));
      return;
    }
    run_waiting();
    share_out(launch.items.rows, bound.row_cost(), bound.kernel->partitioner,
              [&](const tbb::blocked_range<size_t>& rows) { bound.run(rows.begin(), rows.end()); });
  }

  void work_in_bands(size_t rows) override {
    run_waiting();
    banded_rows_ = rows;
  }

  EventPtr record(Queue /*queue*/) override {
    run_waiting();
    return std::make_shared<CpuEvent>();
  }
  void queue_wait(Queue /*queue*/, const EventPtr& /*event*/) override {}
  void host_wait(const Event& /*event*/) override {}
  std::chrono::nanoseconds elapsed(const Event& from, const Event& to) override {
    return static_cast<const CpuEvent&>(to).time - static_cast<const CpuEvent&>(from).time;
  }

 private:
  // Calls `work` for ranges of [0, count), on as many threads as the cost of each makes worthwhile.
  template <class Work>
  void share_out(size_t count, double cost, tbb::affinity_partitioner& partitioner,
                 const Work& work) {
    // Less work than this is not worth waking a thread for.
    constexpr double kMinCostPerTask = 8192;
    const tbb::blocked_range<size_t> all(0, count,
                                         static_cast<size_t>(std::ceil(kMinCostPerTask / cost)));
    if (threads_ == 1 || !all.is_divisible()) return work(all);
    if (gate_ && !gate_->is_worth_sharing(cost * static_cast<double>(count))) {
      work(all);
    } else {
      arena_.execute([&] { tbb::parallel_for(all, work, partitioner); });
    }
    if (gate_) gate_->end_launch();
  }

  void run_waiting() {
    if (waiting_.empty()) return;
    const std::vector<CpuLaunch> launches = std::exchange(waiting_, {});
    double cost = 0;
    for (const CpuLaunch& launch : launches) cost += kBandRows * launch.row_cost();
    share_out(divide_up<size_t>(banded_rows_, kBandRows), cost, band_partitioner_,
              [&](const tbb::blocked_range<size_t>& bands) {
                for (size_t band = bands.begin(); band < bands.end(); ++band) {
                  for (const CpuLaunch& launch : launches)
                    launch.run(band * kBandRows, std::min((band + 1) * kBandRows, banded_rows_));
                }
              });
  }

  int threads_;
  tbb::task_arena arena_;
  std::optional<PacketGate> gate_;
  size_t banded_rows_ = 0;
  std::vector<CpuLaunch> waiting_;  // for the rest that go band by band with them
  tbb::affinity_partitioner band_partitioner_;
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
  return std::make_unique<CpuDevice>(usable_threads(threads), false);
}

std::unique_ptr<Device> open_cpu_device_for_packets(int threads) {
  return std::make_unique<CpuDevice>(usable_threads(threads), true);
}

}  // namespace headrace
