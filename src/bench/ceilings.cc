#include <algorithm>
#include <functional>
#include <numeric>

#include "base/error.h"
#include "bench/contest.h"
#include "engine/compute.h"
#include "engine/statistics.h"

namespace headrace {
extern const GpuModule kProbeModule;
}

namespace headrace::bench {
namespace {

// As in probes.cl.
struct Probe {
  int side;
  int run;
};

// Three such squares are larger than any cache.
constexpr int kSide = 4096;
constexpr size_t kValues = size_t{kSide} * kSide;
constexpr size_t kBytes = kValues * sizeof(float);

void add_vectors_on_cpu(const CpuTask& task) {
  const auto* a = reinterpret_cast<const float*>(task.buffers[0]);
  const auto* b = reinterpret_cast<const float*>(task.buffers[1]);
  auto* sum = reinterpret_cast<float*>(task.buffers[2]);
  const size_t side = task.parameters_as<Probe>().side;
  for (size_t at = task.first_row * side; at < task.end_row * side; at += side)
    std::transform(a + at, a + at + task.columns, b + at, sum + at, std::plus());
}

class Prober {
 public:
  Prober(Device& device, double seconds, const StopFlag& interrupted)
      : device_(device), compute_(device), seconds_(seconds), interrupted_(interrupted) {
    std::iota(values_.begin(), values_.end(), 0);
    a_ = compute_.store(values_);
    b_ = compute_.store(values_);
    result_ = compute_.allocate(kBytes);
  }
  ~Prober() { device_.quiesce(); }

  std::vector<Figure> measure() {
    const bool copies = device_.info().backend != Backend::cpu;
    if (copies) measure_copies();
    add_rate("memory", "Memory bandwidth, of a copy", 2 * kBytes,
             [&] { compute_.copy(result_, a_, kBytes); });
    measure_adding(copies);
    if (copies) measure_habits();
    return figures_;
  }

 private:
  // The best of a few rounds, each of enough calls to outweigh the wait at its end.
  double seconds_of(const std::function<void()>& work) {
    const auto time_round = [&](int64_t calls) {
      const Clock::time_point start = Clock::now();
      for (int64_t i = 0; i < calls; ++i) work();
      for (const Queue queue : {Queue::upload, Queue::compute, Queue::download})
        device_.host_wait(*device_.record(queue));
      return seconds(Clock::now() - start) / static_cast<double>(calls);
    };
    time_round(1);
    const Clock::time_point start = Clock::now();
    double best = time_round(1);
    const double round_seconds = std::min(seconds_ / 3, 0.1);
    while (seconds(Clock::now() - start) < seconds_ && !interrupted_)
      best = std::min(best, time_round(1 + static_cast<int64_t>(round_seconds / best)));
    if (interrupted_) throw Error("interrupted");
    return best;
  }

  void add_rate(std::string key, std::string label, double bytes,
                const std::function<void()>& work) {
    figures_.push_back({std::move(key), std::move(label), "GB/s", bytes / seconds_of(work) / 1e9});
  }

  void add_time(std::string key, std::string label, const std::function<void()>& work) {
    figures_.push_back({std::move(key), std::move(label), "µs", seconds_of(work) * 1e6});
  }

  Kernel& load(const char* name) {
    return compute_.load({&kProbeModule, name, kUsualGroup, add_vectors_on_cpu});
  }

  void expect_result(const char* kernel, const std::function<size_t(size_t)>& wanted) {
    const std::vector<float> got = compute_.fetch<float>(result_, kValues);
    for (size_t i = 0; i < kValues; i += 1021) {
      if (got[i] != static_cast<float>(wanted(i))) throw Error("{} gave a wrong result", kernel);
    }
  }

  void measure_copies() {
    constexpr size_t kCopy = 16 << 20;
    pinned_ = device_.allocate_pinned(2 * kCopy);
    for (const bool is_pinned : {true, false}) {
      const std::span<std::byte> host =
          is_pinned ? pinned_->bytes() : std::as_writable_bytes(std::span(values_));
      const std::string key = is_pinned ? "pinned_" : "pageable_";
      const std::string label = is_pinned ? "Pinned copy " : "Pageable copy ";
      const auto up = [&] { device_.upload(result_, host.first(kCopy)); };
      // It brings back what the pageable memory holds already.
      const auto down = [&] { device_.download(host.subspan(kCopy, kCopy), a_ + kCopy); };
      add_rate(key + "upload", label + "to the device", kCopy, up);
      add_rate(key + "download", label + "from the device", kCopy, down);
      add_rate(key + "both_ways", label + "both ways at once, each way", kCopy, [&] {
        up();
        down();
      });
    }
  }

  void measure_adding(bool copies) {
    Kernel& kernel = load("add_vectors");
    const auto add = [&](Extent items) {
      compute_.launch(kernel, items, {a_, b_}, {result_}, Probe{kSide});
    };
    add_rate("vector_add", "Vector add", 3 * kBytes, [&] { add({kSide, kSide}); });
    expect_result("add_vectors", [](size_t i) { return 2 * i; });
    if (copies) {
      sums_.resize(kValues);
      add_rate("vector_add_with_copies", "Vector add, with blocking copies", 3 * kBytes, [&] {
        for (const Address to : {a_, b_}) device_.upload(to, std::as_bytes(std::span(values_)));
        device_.host_wait(*device_.record(Queue::upload));
        add({kSide, kSide});
        device_.host_wait(*device_.record(Queue::compute));
        device_.download(std::as_writable_bytes(std::span(sums_)), result_);
        device_.host_wait(*device_.record(Queue::download));
      });
    }
    add_time("launch", "A small launch, among many", [&] { add(kUsualGroup); });
    add_time("round_trip", "A small launch, and reading its result", [&] {
      add(kUsualGroup);
      compute_.fetch<float>(result_, 1);
    });
  }

  void measure_habits() {
    const auto launcher = [&](const char* name, size_t rows, int run = 1) {
      return [this, kernel = &load(name), rows, run] {
        compute_.launch(*kernel, {kSide, rows}, {a_}, {result_}, Probe{kSide, run});
      };
    };
    const auto turned = [](size_t i) { return i % kSide * kSide + i / kSide; };
    add_rate("read_columns", "A kernel that reads down columns", 2 * kBytes,
             launcher("read_columns", kSide));
    expect_result("read_columns", turned);
    add_rate("read_rows", "A kernel that reads along rows", 2 * kBytes,
             launcher("read_rows", kSide));
    expect_result("read_rows", std::identity());
    add_rate("read_tiles", "Down columns, through shared memory", 2 * kBytes,
             launcher("read_tiles", kSide / 4));
    expect_result("read_tiles", turned);
    const size_t rows = device_.info().is_gpu ? kSide : kUsualGroup.rows;
    const auto add_branches = [&](std::string key, std::string label, int run) {
      const double operations = 256.0 * kSide * static_cast<double>(rows);
      figures_.push_back({std::move(key), std::move(label), "Gflop/s",
                          operations / seconds_of(launcher("take_branches", rows, run)) / 1e9});
    };
    add_branches("same_branch", "Neighbours take the same branch", 64);
    add_branches("four_branches", "Neighbours take four branches", 1);
  }

  Device& device_;
  Compute compute_;
  double seconds_;
  const StopFlag& interrupted_;
  // Host memory lasts as long as the commands that use it.
  std::vector<float> values_ = std::vector<float>(kValues);
  std::vector<float> sums_;
  std::unique_ptr<PinnedMemory> pinned_;
  Address a_;
  Address b_;
  Address result_;
  std::vector<Figure> figures_;
};

}  // namespace

std::vector<Figure> measure_ceilings(Device& device, double seconds, const StopFlag& interrupted) {
  return Prober(device, seconds, interrupted).measure();
}

}  // namespace headrace::bench
