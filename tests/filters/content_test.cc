#include <cmath>

#include "filters/deinterlace/content/surveyor.h"
#include "filters/deinterlace/deinterlacer.h"
#include "reference/content.h"
#include "reference/deinterlace.h"
#include "support/chaos_device.h"
#include "support/memory_stream.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using namespace deinterlace;
using namespace std::chrono_literals;

constexpr Time kField = 20ms;

struct Label final : Attachment {};

// Hills of several sizes, which move to the side.
Bytes film_picture(const StreamFormat& format, int number) {
  Bytes picture(format.frame_bytes());
  for (size_t at = 0; at < picture.size(); ++at) {
    const size_t row = at / 64;
    const auto x = static_cast<double>(at % 64 + 3 * number);
    const auto y = static_cast<double>(row);
    picture[at] = static_cast<uint8_t>(128 + 60 * std::sin(x / 11.3) * std::cos(y / 7) +
                                       45 * std::sin(x / 3.7) * std::cos(y / 4.3));
  }
  return picture;
}

// `lengths` says for how many fields each picture is shown.
Sequence broadcast(const std::vector<int>& lengths, bool is_bottom_first) {
  Sequence clip{make_video_format({{64, 48, ColourModel::yuv, 1, 1}}, {25, 1})};
  std::vector<Bytes> fields;
  for (size_t i = 0; i < lengths.size(); ++i)
    fields.insert(fields.end(), lengths[i], film_picture(clip.format, static_cast<int>(i)));
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    const size_t top = is_bottom_first ? 1 : 0;
    clip.frames.push_back(
        reference::weave_fields(fields[i + top], fields[i + 1 - top], clip.format));
    clip.info.push_back({.time = i * kField,
                         .duration = 2 * kField,
                         .scan = Scan::top_first,
                         .attachment = std::make_shared<Label>()});
  }
  return clip;
}

std::vector<int> lengths_of(std::initializer_list<std::pair<int, std::vector<int>>> parts) {
  std::vector<int> all;
  for (const auto& part : parts) {
    for (int i = 0; i < part.first; ++i)
      all.insert(all.end(), part.second.begin(), part.second.end());
  }
  return all;
}

// Film, an edit that leaves two orphans, more film, video, and progressive frames.
const std::vector<int> kProgramme =
    lengths_of({{5, {2, 3}}, {2, {1}}, {4, {3, 2}}, {1, {3}}, {20, {1}}, {20, {2}}});

std::vector<Bytes> true_pictures(const Sequence& clip, const std::vector<int>& lengths,
                                 bool is_bottom_first) {
  std::vector<Bytes> pictures;
  size_t field = 0;
  for (size_t i = 0; i < lengths.size(); field += lengths[i++]) {
    pictures.push_back(lengths[i] > 1 ? film_picture(clip.format, static_cast<int>(i))
                                      : reference::deinterlace_frame(
                                            clip.frames, field / 2, !is_bottom_first, clip.format,
                                            {.method = Method::bwdif})[field % 2]);
  }
  return pictures;
}

MemorySink restore(const std::vector<Sequence>& clips, Options options, Device& device,
                   Buffering buffering = {}) {
  MemorySource source(clips, 1);
  options.method = Method::bwdif;
  Deinterlacer deinterlacer(options);
  MemorySink sink;
  run_pipeline({&source, {&deinterlacer}, {&sink}, buffering}, device);
  return sink;
}

using ContentStream = DeviceTest;

TEST_P(ContentStream, GivesEachPictureOfAMixOnce) {
  for (const bool is_bottom_first : {false, true}) {
    const Sequence clip = broadcast(kProgramme, is_bottom_first);
    EXPECT_TRUE(same_frames(restore({clip}, {}, device()).frames,
                            true_pictures(clip, kProgramme, is_bottom_first)));
    if (wants_small_cases()) break;
  }
}

INSTANTIATE_TEST_SUITE_P(, ContentStream, testing::ValuesIn(every_device()),
                         testing::PrintToStringParamName());

TEST(Content, IsTheSameInAnyLegalOrderOfCommands) {
  const Sequence clip = broadcast(kProgramme, false);
  const std::vector<Bytes> expected = true_pictures(clip, kProgramme, false);
  for (uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const Buffering buffering{pick(random, 1, 20), pick(random, 1, 6), pick(random, 1, 3)};
    ASSERT_TRUE(
        same_frames(restore({clip}, {}, *make_chaos_device({seed}), buffering).frames, expected))
        << "seed " << seed;
  }
}

TEST(Content, AMixKeepsItsLengthItsSyncAndEachAttachmentOnce) {
  const Sequence clip = broadcast(kProgramme, false);
  const MemorySink sink = restore({clip}, {}, *make_chaos_device({}));
  ASSERT_EQ(sink.info.size(), kProgramme.size());
  Time end{};
  Time shot{};
  std::vector<const Attachment*> halves;
  for (size_t i = 0; i < sink.info.size(); shot += kProgramme[i++] * kField) {
    const FrameInfo& info = sink.info[i];
    EXPECT_EQ(info.time, end);
    EXPECT_GT(info.duration, 0ms);
    EXPECT_LE(std::chrono::abs(info.time - shot), 2 * kField);
    end = info.time + info.duration;
    halves.insert(halves.end(), 2 / info.parts, info.attachment.get());
    for (const auto& [attachment, parts] : info.later_attachments)
      halves.insert(halves.end(), 2 / parts, attachment.get());
  }
  EXPECT_EQ(end, shot);
  ASSERT_EQ(halves.size(), 2 * clip.info.size());
  for (size_t i = 0; i < halves.size(); ++i)
    EXPECT_EQ(halves[i], clip.info[i / 2].attachment.get());
}

TEST(Content, FilmIsEvenlyTimedFromAnyPhase) {
  for (const std::vector<int>& start : std::vector<std::vector<int>>{{}, {1}, {2}, {3}, {1, 3}}) {
    const std::vector<int> lengths = lengths_of({{1, start}, {8, {2, 3}}, {1, {2}}});
    const MemorySink sink = restore({broadcast(lengths, false)}, {}, *make_chaos_device({}));
    for (size_t i = 0; i < sink.info.size(); ++i) EXPECT_EQ(sink.info[i].time, i * 50ms);
  }
}

TEST(Content, TimesRiseAcrossAJoinAfterALatePicture) {
  const Sequence first = broadcast(lengths_of({{1, {1}}, {4, {2, 3}}, {1, {2, 1}}}), false);
  Sequence second = broadcast(lengths_of({{20, {1}}}), false);
  for (FrameInfo& info : second.info) info.time += first.info.size() * 2 * kField;
  const MemorySink sink = restore({first, second}, {}, *make_chaos_device({}));
  ASSERT_EQ(sink.info.size(), 31);
  for (size_t i = 1; i < sink.info.size(); ++i) EXPECT_GT(sink.info[i].time, sink.info[i - 1].time);
}

TEST(Content, TheFrameRateHalvesOnlyVideo) {
  const Sequence clip = broadcast(lengths_of({{6, {2, 3}}, {20, {1}}}), false);
  EXPECT_EQ(restore({clip}, {.rate = Rate::frame}, *make_chaos_device({})).frames.size(), 12 + 10);
}

TEST(Content, NothingIsMeasuredWhenAllIsGiven) {
  const auto device = make_chaos_device({});
  Compute compute(*device);
  Deinterlacer told(
      {.method = Method::bwdif, .field_order = FieldOrder::top_first, .content = Content::video});
  const Contract contract = told.prepare(broadcast({2}, false).format, compute);
  EXPECT_EQ(contract.measured_bytes, 0);
  EXPECT_EQ(contract.future, 1);
}

TEST(RateSurveyor, ChoosesAConstantRateThatHoldsEveryPicture) {
  using Pace = std::optional<Rational>;
  const auto paces = [](const std::vector<int>& lengths) {
    MemorySource source({broadcast(lengths, false)}, 0);
    RateSurveyor surveyor({});
    NullSink discard;
    run_pipeline({&source, {&surveyor}, {&discard}}, *make_chaos_device({}));
    return std::pair(surveyor.fastest_pace(), surveyor.constant_pace());
  };
  const Pace video;
  const Pace frame = Rational{1, 1};
  const Pace film = Rational{4, 5};
  EXPECT_EQ(paces(lengths_of({{40, {1}}})), std::pair(video, video));
  EXPECT_EQ(paces(lengths_of({{20, {2}}})), std::pair(frame, frame));
  EXPECT_EQ(paces(lengths_of({{8, {2, 3}}, {2, {1}}, {8, {3, 2}}})), std::pair(film, film));
  EXPECT_EQ(paces(lengths_of({{40, {2, 3}}, {14, {1}}})), std::pair(film, video));
  EXPECT_EQ(paces(lengths_of({{16, {2, 3}}, {30, {1}}})), std::pair(video, video));
  EXPECT_EQ(paces(lengths_of({{30, {2}}, {8, {2, 3}}})), std::pair(frame, video));
}

}  // namespace
}  // namespace headrace::test
