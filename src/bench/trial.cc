#include "bench/trial.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "backend/device.h"
#include "base/error.h"
#include "base/host_memory.h"
#include "engine/pipeline.h"

namespace headrace::bench {
namespace {

// Passes commands on, and counts the launches. If it `blocks`, it works as a first GPU program
// does: it copies from and to ordinary memory, and nothing overlaps.
class WatchedDevice final : public Device {
 public:
  WatchedDevice(Device& inner, bool blocks)
      : Device(inner.info()), inner_(inner), blocks_(blocks) {}

  int64_t launches() const { return launches_; }

  std::unique_ptr<Buffer> allocate(size_t bytes) override { return inner_.allocate(bytes); }
  std::unique_ptr<PinnedMemory> allocate_pinned(size_t bytes) override {
    return blocks_ ? std::make_unique<PageableMemory>(bytes) : inner_.allocate_pinned(bytes);
  }
  std::unique_ptr<Kernel> load(const KernelCode& code) override { return inner_.load(code); }

  void upload(Address to, std::span<const std::byte> from) override {
    inner_.upload(to, from);
    finish(Queue::upload);
  }
  // The engine has ordered it after the kernels.
  void download(std::span<std::byte> to, Address from) override {
    inner_.download(to, from);
    finish(Queue::download);
  }
  void copy(Address to, Address from, size_t bytes) override { inner_.copy(to, from, bytes); }
  void fill(Address to, std::byte value, size_t bytes) override { inner_.fill(to, value, bytes); }
  void launch(Kernel& kernel, const Launch& launch) override {
    ++launches_;
    inner_.launch(kernel, launch);
  }

  EventPtr record(Queue queue) override { return inner_.record(queue); }
  void queue_wait(Queue queue, const EventPtr& event) override { inner_.queue_wait(queue, event); }
  void host_wait(const Event& event) override { inner_.host_wait(event); }
  std::chrono::nanoseconds elapsed(const Event& from, const Event& to) override {
    return inner_.elapsed(from, to);
  }

 private:
  struct PageableMemory final : PinnedMemory {
    explicit PageableMemory(size_t size) : storage(size) {}
    std::span<std::byte> bytes() override { return storage; }
    std::vector<std::byte> storage;
  };

  void finish(Queue queue) {
    if (blocks_) inner_.host_wait(*inner_.record(queue));
  }

  Device& inner_;
  bool blocks_;
  int64_t launches_ = 0;
};

// As a cached file does, it copies frames for a device, and lets the CPU borrow them.
class LoopingSource final : public Source {
 public:
  LoopingSource(const Case& job, const Trial& trial, const StopFlag& interrupted)
      : job_(job), trial_(trial), interrupted_(interrupted) {}

  const StreamFormat& format() const override { return job_.format; }
  int useful_readers() const override { return job_.clip.empty() ? 1 : 16; }

  ReadResult read(const ReadRequest& request) override {
    if (given_ == 0) start_ = Clock::now();
    const bool has_time = seconds(Clock::now() - start_) < trial_.seconds;
    const size_t wanted =
        has_time ? request.capacity : std::max<int64_t>(trial_.frames - given_, 0);
    if (wanted == 0 || interrupted_) return {};
    const size_t length = job_.clip.empty() ? 1 : job_.clip.size() / request.stride;
    const size_t first = given_ % length;
    ReadResult result{.count = std::min({wanted, request.capacity, length - first})};
    const auto frames =
        std::span(job_.clip).subspan(first * request.stride, result.count * request.stride);
    if (request.accepts_borrowed && !frames.empty()) {
      result.borrowed = {{frames.data(), [](const std::byte*) {}}, frames.size(), request.stride};
    } else if (!frames.empty()) {
      result.complete = [frames, to = request.memory, consumer = request.consumer] {
        if (consumer == Consumer::bus) return stream_bytes(to.data(), frames.data(), frames.size());
        std::ranges::copy(frames, to.begin());
      };
    }
    constexpr Time kFrameTime = std::chrono::milliseconds(40);
    for (size_t i = 0; i < result.count && job_.format.kind == FrameKind::picture; ++i)
      result.info.push_back({kFrameTime * (given_ + static_cast<int64_t>(i)), kFrameTime});
    given_ += static_cast<int64_t>(result.count);
    return result;
  }

 private:
  const Case& job_;
  const Trial& trial_;
  const StopFlag& interrupted_;
  Clock::time_point start_;
  int64_t given_ = 0;
};

class ExcerptSink final : public Sink {
 public:
  ExcerptSink(const Rig& rig, std::vector<std::byte>& list) : rig_(rig), list_(list) {}

  void begin(const StreamFormat& /*format*/) override {}
  void write(const HostBatch& batch) override {
    for (size_t i = 0; i < batch.count; ++i) rig_.excerpt(batch.frame(i), list_);
  }
  void finish() override {}

 private:
  const Rig& rig_;
  std::vector<std::byte>& list_;
};

std::vector<float> as_floats(const std::vector<std::byte>& bytes) {
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), values.size() * sizeof(float));
  return values;
}

}  // namespace

Outcome run_trial(const Case& job, const Trial& trial, Device& device,
                  const StopFlag& interrupted) {
  const Rig rig = job.make_rig();
  Outcome outcome;
  LoopingSource source(job, trial, interrupted);
  ExcerptSink excerpts(rig, outcome.output);
  NullSink discard;
  Pipeline pipeline{.source = &source, .sinks = {&discard}, .threads = trial.threads};
  for (const auto& op : rig.operators) pipeline.operators.push_back(op.get());
  if (trial.kind == Trial::Kind::check) pipeline.sinks = {&excerpts};
  // A picture, or a packet of sound, at a time. For a check that saves pinning large pools.
  if (trial.kind != Trial::Kind::pipeline)
    pipeline.buffering = {job.format.kind == FrameKind::sample ? job.min_frames : 1, 2, 1};

  WatchedDevice watched(device, trial.kind == Trial::Kind::blocking);
  Statistics statistics;
  StopFlag failed = false;
  run(pipeline, watched, statistics, failed);
  if (interrupted) throw Error("interrupted");
  outcome.totals = statistics.totals();
  outcome.launches = watched.launches();
  return outcome;
}

bool agree(const Outcome& outcome, const Outcome& reference, double tolerance) {
  if (outcome.output.empty() || outcome.output.size() != reference.output.size()) return false;
  if (tolerance == 0) return outcome.output == reference.output;
  const std::vector<float> wanted = as_floats(reference.output);
  const float largest = std::abs(std::ranges::max(wanted, {}, [](float x) { return std::abs(x); }));
  return std::ranges::equal(as_floats(outcome.output), wanted, [&](float a, float b) {
    return std::abs(a - b) <= tolerance * largest;
  });
}

}  // namespace headrace::bench
