#include "filters/deinterlace/deinterlacer.h"

#include "reference/deinterlace.h"
#include "support/chaos_device.h"
#include "support/memory_stream.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using namespace deinterlace;
using namespace std::chrono_literals;

// Its field order changes from frame to frame.
Sequence make_clip(size_t length, std::mt19937& random) {
  Sequence clip{make_video_format({{20, 12, ColourModel::yuv, 1, 1}}, {25, 1})};
  for (size_t i = 0; i < length; ++i) {
    clip.frames.push_back(random_bytes(clip.format.frame_bytes(), random));
    clip.info.push_back({.time = i * 40ms,
                         .duration = 40ms,
                         .scan = random() % 2 == 0 ? Scan::top_first : Scan::bottom_first});
  }
  return clip;
}

MemorySink deinterlace_clip(const Sequence& clip, const Options& options, Device& device,
                            Buffering buffering = {}) {
  MemorySource source({clip}, 1);
  Deinterlacer deinterlacer(options);
  MemorySink sink;
  run_pipeline({&source, {&deinterlacer}, {&sink}, buffering}, device);
  return sink;
}

std::vector<Bytes> expected_frames(const Sequence& clip, const Options& options) {
  std::vector<Bytes> frames;
  for (size_t i = 0; i < clip.frames.size(); ++i) {
    const bool top_first = options.field_order == FieldOrder::automatic
                               ? clip.info[i].scan != Scan::bottom_first
                               : options.field_order == FieldOrder::top_first;
    for (Bytes& frame :
         reference::deinterlace_frame(clip.frames, i, top_first, clip.format, options)) {
      frames.push_back(std::move(frame));
    }
  }
  return frames;
}

using DeinterlaceStream = DeviceTest;

TEST_P(DeinterlaceStream, FollowsTheFieldOrderAtBothRatesAndEveryLength) {
  std::mt19937 random;
  for (const size_t length : {1, 2, 7}) {
    for (const Rate rate : {Rate::field, Rate::frame}) {
      const Sequence clip = make_clip(length, random);
      const Options options{.method = Method::bwdif, .rate = rate};
      EXPECT_TRUE(same_frames(deinterlace_clip(clip, options, device(), {.batch_frames = 2}).frames,
                              expected_frames(clip, options)));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, DeinterlaceStream, testing::ValuesIn(every_device()),
                         testing::PrintToStringParamName());

TEST(Deinterlacer, IsRightInAnyLegalOrderOfCommands) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const Sequence clip = make_clip(pick(random, 1, 30), random);
    const Options options{.method = static_cast<Method>(seed % 3),
                          .field_order = static_cast<FieldOrder>(seed / 3 % 3)};
    const Buffering buffering{pick(random, 1, 4), pick(random, 1, 3), pick(random, 1, 3)};
    ASSERT_TRUE(
        same_frames(deinterlace_clip(clip, options, *make_chaos_device({seed}), buffering).frames,
                    expected_frames(clip, options)))
        << "seed " << seed;
  }
}

TEST(Deinterlacer, HalvesTimesAndKeepsAGapAfterTheSecondField) {
  std::mt19937 random;
  Sequence clip = make_clip(2, random);
  clip.info[0].gap_after = 400ms;
  clip.info[1].time = 440ms;
  const MemorySink sink = deinterlace_clip(clip, {}, *make_chaos_device({}));

  EXPECT_EQ(sink.formats.at(0).rate, (Rational{50, 1}));
  const std::vector<Time> times{0ms, 20ms, 440ms, 460ms};
  ASSERT_EQ(sink.info.size(), times.size());
  for (size_t i = 0; i < times.size(); ++i) {
    EXPECT_EQ(sink.info[i].time, times[i]);
    EXPECT_EQ(sink.info[i].duration, 20ms);
    EXPECT_EQ(sink.info[i].gap_after, i == 1 ? 400ms : 0ms);
    EXPECT_EQ(sink.info[i].scan, Scan::progressive);
  }
}

TEST(Deinterlacer, PassesSoftPulldownThroughAtAnEvenPace) {
  std::mt19937 random;
  Sequence clip = make_clip(4, random);
  clip.info = {{.time = 0ms, .duration = 60ms, .fields = 3},
               {.time = 60ms, .duration = 40ms},
               {.time = 100ms, .duration = 60ms, .fields = 3},
               {.time = 160ms, .duration = 40ms}};
  const MemorySink film = deinterlace_clip(clip, {.pace = Rational{4, 5}}, *make_chaos_device({}));

  EXPECT_TRUE(same_frames(film.frames, clip.frames));
  EXPECT_EQ(film.formats.at(0).rate, (Rational{20, 1}));
  for (size_t i = 0; i < film.info.size(); ++i) EXPECT_EQ(film.info[i].time, i * 50ms);

  const Options as_video{.method = Method::bwdif, .content = Content::video};
  EXPECT_TRUE(same_frames(deinterlace_clip(clip, as_video, *make_chaos_device({})).frames,
                          expected_frames(clip, as_video)));
}

}  // namespace
}  // namespace headrace::test
