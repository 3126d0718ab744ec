#include "engine/scenario.h"
#include "support/chaos_device.h"

namespace headrace::test {
namespace {

// Copies what it is shown with commands that it never waits for, and asks for batches of any
// length.
class Copyist final : public Observer {
 public:
  void begin(Device& device, const StreamFormat& input, const StreamFormat& output) override {
    compute_.emplace(device);
    input_ = input;
    output_ = output;
  }
  int64_t max_frames_at_once(bool /*is_costly*/) const override { return turns_++ % 5; }
  void hear(const HostBatch& samples) override { heard += samples.count; }

  void see(const Sight& sight) override {
    for (int64_t i = 0; i < sight.results.count; ++i)
      keep(sight.results.address() + i * output_.frame_stride(), output_.frame_bytes(), results);
    for (int64_t i = 0; i < sight.input.size(); ++i)
      keep(sight.input[i], input_.frame_bytes(), inputs);
  }

  void end() noexcept override {
    for (const auto& [copy, bytes, list] : copies_)
      list->push_back(compute_->fetch<uint8_t>(copy, bytes));
    copies_.clear();
    compute_.reset();
  }

  std::vector<Bytes> inputs;
  std::vector<Bytes> results;
  size_t heard = 0;

 private:
  void keep(Address frame, size_t bytes, std::vector<Bytes>& list) {
    const Address copy = compute_->allocate(bytes);
    compute_->copy(copy, frame, bytes);
    copies_.emplace_back(copy, bytes, &list);
  }

  std::optional<Compute> compute_;
  StreamFormat input_;
  StreamFormat output_;
  std::vector<std::tuple<Address, size_t, std::vector<Bytes>*>> copies_;
  mutable std::atomic<int64_t> turns_ = 0;
};

bool comes_in_order_among(const std::vector<Bytes>& some, const std::vector<Bytes>& all) {
  auto next = all.begin();
  return std::ranges::all_of(some, [&](const Bytes& frame) {
    next = std::find(next, all.end(), frame);
    return next != all.end();
  });
}

TEST(Engine, ShowsAnObserverTrueFramesAndGivesTheSameResults) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Scenario scenario(seed);
    MemorySource source(scenario.sequences, seed);
    MemorySink sink;
    Copyist copyist;
    Pipeline pipeline = scenario.pipeline(source, {&sink});
    pipeline.observer = &copyist;
    run_pipeline(pipeline, *make_chaos_device({seed}));
    ASSERT_TRUE(same_frames(sink.frames, scenario.expected()));

    std::vector<Bytes> inputs;
    for (const Sequence& sequence : scenario.sequences)
      inputs.insert(inputs.end(), sequence.frames.begin(), sequence.frames.end());
    const bool is_sound = scenario.sequences.front().format.kind == FrameKind::sample;
    EXPECT_EQ(copyist.heard, is_sound ? inputs.size() : 0);
    // It is not shown what the last operator drains.
    EXPECT_TRUE(comes_in_order_among(copyist.results, sink.frames));
    if (scenario.operators.size() == 1) {
      EXPECT_TRUE(same_frames(copyist.inputs, inputs));
    }
  }
}

}  // namespace
}  // namespace headrace::test
