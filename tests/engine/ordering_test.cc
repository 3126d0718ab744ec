#include <condition_variable>

#include "base/error.h"
#include "engine/scenario.h"
#include "support/chaos_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using EngineOnDevice = DeviceTest;

TEST_P(EngineOnDevice, GivesWhatThePlainModelGives) {
  const bool small = wants_small_cases();
  for (uint32_t seed = 0; seed < (small ? 6 : 24); ++seed) {
    ASSERT_TRUE(Scenario(seed, small ? 8 : 25).is_right_on(device()));
  }
}

INSTANTIATE_TEST_SUITE_P(, EngineOnDevice, testing::ValuesIn(every_device()),
                         testing::PrintToStringParamName());

TEST(Engine, IsRightInAnyLegalOrderOfCommands) {
  for (uint32_t seed = 0; seed < 500; ++seed) {
    ASSERT_TRUE(Scenario(seed).is_right_on(*make_chaos_device({seed})));
  }
}

// These two make races on purpose.
#ifndef HEADRACE_THREAD_SANITIZED
TEST(Engine, AMissingWaitOnAQueueWouldBeCaught) {
  for (const Queue queue : {Queue::upload, Queue::compute, Queue::download}) {
    int caught = 0;
    for (uint32_t seed = 0; seed < 40; ++seed) {
      caught += Scenario(seed).is_right_on(*make_chaos_device({seed, queue})) ? 0 : 1;
    }
    EXPECT_GE(caught, 5);
  }
}

TEST(Engine, AMissingWaitOnTheHostWouldBeCaught) {
  // With no steps between calls, this seed's device runs only when it is waited for.
  EXPECT_FALSE(
      Scenario(0).is_right_on(*make_chaos_device({.seed = 0, .ignores_host_waits = true})));
}

#endif

TEST(Engine, MovesEachByteAcrossTheBusOnce) {
  // Samples are packed, so there is no padding to count.
  Scenario scenario(1);
  ASSERT_TRUE(scenario.is_right_on(*make_chaos_device({})));
  uint64_t input_bytes = 0;
  for (const Sequence& sequence : scenario.sequences) {
    input_bytes += sequence.frames.size() * sequence.format.frame_bytes();
  }
  EXPECT_EQ(scenario.totals[Stage::read].bytes, input_bytes);
  EXPECT_EQ(scenario.totals[Stage::upload].bytes, input_bytes);
  EXPECT_EQ(scenario.totals[Stage::download].bytes, scenario.totals[Stage::write].bytes);
  EXPECT_EQ(scenario.totals.frames_out, static_cast<int64_t>(scenario.expected().size()));
}

TEST(Engine, GivesEverySinkEveryFrame) {
  Scenario scenario(4);
  MemorySource source(scenario.sequences, 0);
  MemorySink first;
  MemorySink second;
  run_pipeline(scenario.pipeline(source, {&first, &second}), *make_chaos_device({}));
  EXPECT_TRUE(same_frames(first.frames, scenario.expected()));
  EXPECT_TRUE(same_frames(second.frames, scenario.expected()));
  EXPECT_TRUE(first.is_finished && second.is_finished);
}

// Makes frames from no input, as a simulation does.
class Counter final : public Operator {
  Contract prepare(const StreamFormat& input, Compute& /*compute*/) override {
    return {.output = {.planes = {{2, 1}}, .rate = input.rate}};
  }
  void process(const Window& input, Output& output, Compute& compute) override {
    for (int64_t i = 0; i < input.size(); ++i) {
      compute.fill(output.add_picture({}), static_cast<std::byte>(input.position() + i), 2);
    }
  }
};

TEST(Engine, RunsAnOperatorThatNeedsNoInput) {
  MemorySource steps({{{.rate = {1, 1}}, std::vector<Bytes>(3)}}, 0);
  Counter counter;
  MemorySink sink;
  const Totals totals = run_pipeline({&steps, {&counter}, {&sink}}, *make_chaos_device({}));
  EXPECT_TRUE(same_frames(sink.frames, {{0, 0}, {1, 1}, {2, 2}}));
  EXPECT_EQ(totals[Stage::upload].bytes, 0);
}

// A source and a sink whose first write holds on until the source is well ahead of it.
class StalledEnds final : public MemorySource, public MemorySink {
 public:
  using MemorySource::MemorySource;

  ReadResult read(const ReadRequest& request) override {
    const std::lock_guard lock(mutex_);
    max_ahead = std::max(max_ahead, ++reads_ - writes_);
    changed_.notify_all();
    return MemorySource::read(request);
  }

  void write(const HostBatch& /*batch*/) override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return reads_ >= 5; });
    ++writes_;
  }

  int max_ahead = 0;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int reads_ = 0;
  int writes_ = 0;
};

TEST(Engine, ReadsWhileItWritesButOnlyAsFarAsItsPools) {
  StalledEnds ends({{{.rate = {1, 1}}, std::vector<Bytes>(500)}}, 0);
  Counter counter;
  run_pipeline({&ends, {&counter}, {&ends}, {.batch_frames = 1, .depth = 2, .readers = 1}},
               *make_chaos_device({}));
  // Three input slots and two output slots.
  EXPECT_EQ(ends.max_ahead, 5);
}

// Like a camera that is slower than the pipeline, it gives a frame only once all that can be
// written has been.
class LockStepEnds final : public MemorySource, public MemorySink {
 public:
  LockStepEnds(Sequence sequence, size_t look_ahead)
      : MemorySource({std::move(sequence)}, 0), look_ahead_(look_ahead) {}

  ReadResult read(const ReadRequest& request) override {
    std::unique_lock lock(mutex_);
    const auto is_written = [&] { return frames.size() + look_ahead_ >= reads_; };
    if (!changed_.wait_for(lock, std::chrono::minutes(1), is_written)) throw Error("it is stuck");
    ++reads_;
    return MemorySource::read(request);
  }

  void write(const HostBatch& batch) override {
    const std::lock_guard lock(mutex_);
    MemorySink::write(batch);
    changed_.notify_all();
  }

 private:
  size_t look_ahead_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t reads_ = 0;
};

TEST(Engine, HoldsMeasuredLiveFramesBackOnlyForTheLookAhead) {
  std::mt19937 random;
  Sequence clip{{.planes = {{4, 1}}, .rate = {25, 1}}};
  for (int i = 0; i < 8; ++i) clip.frames.push_back(random_bytes(4, random));
  DigestOperator digest({.past = 1, .future = 2, .produces = 2, .measured_bytes = 3});
  LockStepEnds ends(clip, 2);
  run_pipeline({&ends, {&digest}, {&ends}, {.batch_frames = 1, .depth = 6, .readers = 1}},
               *make_chaos_device({}));
  EXPECT_TRUE(same_frames(ends.frames, digest.expected(clip.frames, clip.format)));
}

}  // namespace
}  // namespace headrace::test
