#include "engine/feed.h"

#include "engine/scenario.h"
#include "support/chaos_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

// Drives a scenario's first format through a feed, choosing at random at every turn: packet sizes,
// borrowed, strided or resident frames, and whether and how to pull.
class FeedDriver {
 public:
  FeedDriver(uint32_t seed, int longest, Device& device)
      : scenario_(seed, longest), random_(seed), compute_(device) {
    format_ = scenario_.sequences.front().format;
    std::erase_if(scenario_.sequences,
                  [&](const Sequence& one) { return one.format.planes != format_.planes; });
    std::vector<Operator*> operators;
    for (DigestOperator& op : scenario_.operators) operators.push_back(&op);
    scenario_.buffering.depth = pick(random_, 1, 6);
    feed_.emplace(device, operators, format_, scenario_.buffering, 1);
  }

  testing::AssertionResult is_right() {
    for (const Sequence& sequence : scenario_.sequences) {
      for (std::span rest = sequence.frames; !rest.empty();) {
        const auto count = pick(random_, 1, std::min<int>(9, rest.size()));
        rest = rest.subspan(push(rest.first(count)));
        if (pick(random_, 0, 2) == 0)
          pull(pick(random_, 0, 1) == 0 ? Feed::Wait::for_all : Feed::Wait::overlapping);
      }
      feed_->finish();
    }
    while (feed_->available(Feed::Wait::for_all) > 0) pull(Feed::Wait::for_all);
    return same_frames(results_, scenario_.expected()) << ", seed " << scenario_.seed;
  }

 private:
  // The frames backwards, with a gap after each sample.
  static FrameView scattered(std::byte* host, Address device, int64_t count, int64_t columns) {
    const int64_t last = (count - 1) * 2 * columns;
    return {count,
            host == nullptr,
            {{{host != nullptr ? host + last : nullptr, device + last, {-2 * columns, 0, 2}}}}};
  }

  static std::byte& sample(const FrameView& view, int64_t frame, int64_t column) {
    const PlaneView& plane = view.planes[0];
    return plane.host[frame * plane.strides.frame + column * plane.strides.column];
  }

  int64_t push(std::span<const Bytes> frames) {
    const int way = pick(random_, 0, 3);
    const int64_t columns = format_.planes.front().columns;
    std::vector<std::byte> memory(frames.size() *
                                  std::max<size_t>(2 * columns, format_.frame_stride()));
    const FrameView view = way == 0 ? feed_->borrow().part(0, std::ssize(frames))
                           : way == 1
                               ? FrameView::of(format_, memory.data(), {}, std::ssize(frames))
                               : scattered(memory.data(), {}, std::ssize(frames), columns);
    for (int64_t i = 0; i < view.count; ++i) {
      for (int64_t x = 0; x < columns; ++x) sample(view, i, x) = std::byte{frames[i][x]};
    }
    feed_->push(way == 3 ? scattered(nullptr, compute_.store(memory), view.count, columns) : view);
    return view.count;
  }

  void pull(Feed::Wait wait) {
    const int64_t available = feed_->available(wait);
    if (available == 0) return;
    const int64_t count = pick(random_, 1, static_cast<int>(available));
    const int64_t columns = feed_->output_format().planes.front().columns;
    std::vector<std::byte> memory(count * 2 * columns);
    FrameView view = scattered(memory.data(), {}, count, columns);
    const int way = pick(random_, 0, 2);
    if (way == 0) {
      view = feed_->pull(count, false).frames;
    } else if (way == 1) {
      feed_->pull_into(view, count, {});
    } else {
      const Address buffer = compute_.store(memory);
      feed_->pull_into(scattered(nullptr, buffer, count, columns), count, {});
      std::ranges::copy(compute_.fetch<std::byte>(buffer, memory.size()), memory.begin());
    }
    for (int64_t i = 0; i < view.count; ++i) {
      Bytes& frame = results_.emplace_back(columns);
      for (int64_t x = 0; x < columns; ++x) frame[x] = std::to_integer<uint8_t>(sample(view, i, x));
    }
  }

  Scenario scenario_;
  std::mt19937 random_;
  Compute compute_;
  StreamFormat format_;
  std::optional<Feed> feed_;
  std::vector<Bytes> results_;
};

using FeedOnDevice = DeviceTest;

TEST_P(FeedOnDevice, GivesWhatThePlainModelGives) {
  const bool small = wants_small_cases();
  for (uint32_t seed = 0; seed < (small ? 4 : 24); ++seed)
    ASSERT_TRUE(FeedDriver(seed, small ? 8 : 25, device()).is_right());
}

INSTANTIATE_TEST_SUITE_P(, FeedOnDevice, testing::ValuesIn(every_device()),
                         testing::PrintToStringParamName());

TEST(Feed, IsRightInAnyLegalOrderOfCommands) {
  for (uint32_t seed = 0; seed < 400; ++seed) {
    const std::unique_ptr<Device> device =
        make_chaos_device({.seed = seed, .keeps_downloaded = true});
    ASSERT_TRUE(FeedDriver(seed, 40, *device).is_right());
  }
}

}  // namespace
}  // namespace headrace::test
