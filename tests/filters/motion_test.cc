#include <gmock/gmock.h>

#include <numeric>

#include "filters/motion/detector.h"
#include "support/chaos_device.h"
#include "support/guarded_device.h"
#include "support/memory_stream.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using namespace std::chrono_literals;
using motion::Blob;
using motion::DetectorOptions;

struct Findings {
  std::vector<std::vector<Blob>> blobs;
  std::vector<std::optional<motion::SceneChange>> changes;
  std::vector<Bytes> masks;

  size_t blob_count() const {
    return std::accumulate(blobs.begin(), blobs.end(), size_t{0},
                           [](size_t sum, const auto& some) { return sum + some.size(); });
  }
};

Findings detect(const Sequence& clip, DetectorOptions options, Device& device,
                Buffering buffering = {.batch_frames = 5}) {
  options.gives_mask = true;
  MemorySource source({clip}, 1);
  motion::Detector detector(options);
  MemorySink sink;
  run_pipeline({&source, {&detector}, {&sink}, buffering}, device);
  const motion::ReportFormat& format = detector.report_format();
  Findings findings;
  for (const Bytes& bytes : sink.frames) {
    const auto frame = std::as_bytes(std::span(bytes));
    findings.blobs.push_back(format.report(frame).blobs);
    findings.changes.push_back(format.report(frame).change);
    Bytes& mask = findings.masks.emplace_back(format.mask_format().frame_bytes());
    format.expand_mask(frame, std::as_writable_bytes(std::span(mask)));
  }
  return findings;
}

void expect_same(const Findings& found, const Findings& expected) {
  EXPECT_TRUE(same_frames(found.masks, expected.masks));
  EXPECT_EQ(found.blobs, expected.blobs);
  EXPECT_EQ(found.changes, expected.changes);
}

// `sample(frame, plane, x, y)` gives 8 bits for a place in the first plane.
template <class Sample>
Sequence draw_clip(const PictureLayout& layout, int frames, Sample sample) {
  Sequence clip{make_video_format({layout}, {25, 1})};
  for (int frame = 0; frame < frames; ++frame) {
    Bytes& bytes = clip.frames.emplace_back();
    for (size_t plane = 0; plane < clip.format.planes.size(); ++plane) {
      const auto [columns, rows] = clip.format.planes[plane];
      for (int at = 0; at < columns * rows; ++at) {
        const int x = (at % columns) << (plane > 0 ? layout.chroma_shift_x : 0);
        const int y = (at / columns) << (plane > 0 ? layout.chroma_shift_y : 0);
        const int value = std::clamp(sample(frame, plane, x, y), 0, 255) << (layout.bit_depth - 8);
        bytes.push_back(static_cast<uint8_t>(value));
        if (layout.bit_depth > 8) bytes.push_back(static_cast<uint8_t>(value >> 8));
      }
    }
    clip.info.push_back({.time = frame * 40ms, .duration = 40ms});
  }
  return clip;
}

// Noise, a thing that leaves its place and one that comes in and stops, then less light. Samples
// reach both ends of their range.
Sequence busy_clip(const PictureLayout& layout, int frames, int scale = 1) {
  std::mt19937 random;
  return draw_clip(layout, frames, [&](int frame, size_t plane, int x, int y) {
    x /= scale;
    y /= scale;
    const int leaver = x - 3 * std::max(frame - 3, 0);
    const int comer = x + 2 * std::min(frame, 9) - layout.width / scale;
    if (leaver >= 2 && leaver < 14 && y < 14) return plane == 1 ? 0 : 255;
    if (comer >= 0 && comer < 11 && y >= 20) return plane == 2 ? 255 : 0;
    const int ground = plane == 0 ? 90 + x / 5 % 3 * 20 + y : 120 + y / 4;
    return ground * (plane == 0 && frame >= 15 ? 6 : 10) / 10 + pick(random, -3, 3);
  });
}

// What the CPU's widest vectors give, in another order of commands.
Findings detect_elsewhere(const Sequence& clip, const DetectorOptions& options) {
  return detect(clip, options, *make_chaos_device({}), {.batch_frames = 3});
}

// Corridors between the points of a lattice, which wind through many words and bands.
class Maze {
 public:
  static constexpr int kPitch = 25;
  static constexpr int kThickness = 8;

  Maze(Plane points, uint32_t seed) : points_(points), groups_(points.samples()) {
    std::mt19937 random(seed);
    std::iota(groups_.begin(), groups_.end(), 0);
    for (int point = 0; point < points.columns * points.rows; ++point) {
      pieces_.emplace_back(point, square_at(point));
      if (point % points.columns > 0 && random() % 2 == 0) join(point - 1, point);
      if (point >= points.columns && random() % 2 == 0) join(point - points.columns, point);
    }
  }

  Plane size() const { return {points_.columns * kPitch, points_.rows * kPitch}; }

  bool covers(int x, int y) const {
    return std::any_of(pieces_.begin(), pieces_.end(), [&](const auto& piece) {
      return shared_area(piece.second, {x, y, 1, 1}) > 0;
    });
  }

  std::vector<Box> boxes() const {
    std::vector<Box> boxes(groups_.size());
    for (const auto& [point, box] : pieces_)
      boxes[groups_[point]] = enclosing(boxes[groups_[point]], box);
    std::erase(boxes, Box{});
    return boxes;
  }

 private:
  Box square_at(int point) const {
    return {point % points_.columns * kPitch + 9, point / points_.columns * kPitch + 9, kThickness,
            kThickness};
  }

  void join(int a, int b) {
    pieces_.emplace_back(a, enclosing(square_at(a), square_at(b)));
    const int from = groups_[b];
    const int to = groups_[a];
    std::replace(groups_.begin(), groups_.end(), from, to);
  }

  Plane points_;
  std::vector<int> groups_;
  std::vector<std::pair<int, Box>> pieces_;
};

using MotionKernels = DeviceTest;

TEST_P(MotionKernels, GiveTheSameMasksAndBlobsEverywhere) {
  const Sequence clip = busy_clip({wants_small_cases() ? 45 : 77, 35, ColourModel::yuv, 1, 1},
                                  wants_small_cases() ? 8 : 40);
  const DetectorOptions options{.stop = 500ms};
  const Findings expected = detect_elsewhere(clip, options);
  ASSERT_GT(expected.blob_count(), 3);
  expect_same(detect(clip, options, *with_guard_bands(device())), expected);
}

TEST_P(MotionKernels, TakeInEveryLayoutAtEveryScale) {
  const std::vector<std::pair<PictureLayout, int>> cases{
      {{91, 71, ColourModel::yuv, 2, 0}, 2},       {{45, 35, ColourModel::rgb}, 1},
      {{45, 35, ColourModel::yuv, 2, 0}, 1},       {{45, 35, ColourModel::grey, 0, 0, 16}, 1},
      {{136, 106, ColourModel::yuv, 1, 0, 10}, 3}, {{181, 141, ColourModel::rgb, 0, 0, 12}, 4},
      {{226, 175, ColourModel::yuv, 2, 2}, 5},     {{361, 281, ColourModel::yuv}, 8}};
  for (const auto& [layout, scale] :
       std::span(cases).first(wants_small_cases() ? 1 : cases.size())) {
    SCOPED_TRACE(layout.width);
    const Sequence clip = busy_clip(layout, 6, scale);
    const Findings expected = detect_elsewhere(clip, {.downscale = scale});
    ASSERT_GT(expected.blob_count(), 0);
    expect_same(detect(clip, {.downscale = scale}, *with_guard_bands(device())), expected);
  }
}

TEST_P(MotionKernels, StayInSixteenBitsOnWildPictures) {
  if (wants_small_cases()) GTEST_SKIP();
  for (uint32_t seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    std::array<int, 48> patches{};
    int gain = 16;
    const Sequence clip =
        draw_clip({64, 48, ColourModel::yuv, 1, 1}, 120, [&](int, size_t plane, int x, int y) {
          if (x + y == 0) patches.at(random() % 48) = pick(random, -100, 355);
          if (x + y + plane == 0 && random() % 4 == 0) gain = pick(random, 8, 32);
          const int patch = patches.at((x / 16 + y / 12 * 4) * 3 + plane);
          return (plane == 0 ? patch * gain / 16 : patch) + pick(random, 0, 1 << 2 * seed);
        });
    expect_same(detect(clip, {}, device()), detect_elsewhere(clip, {}));
  }
}

// A ground with detail everywhere shakes, and a thing crosses it in the rain.
Sequence stormy_clip(const PictureLayout& layout, int frames, int scale, std::vector<Box>& places) {
  std::mt19937 random;
  const Bytes ground = random_bytes(size_t{64} * 64, random);
  std::vector<std::array<int, 2>> shakes;
  for (int frame = 0; frame < frames; ++frame) {
    const auto [x, y] = shakes.emplace_back(std::array{pick(random, -4, 4), pick(random, -3, 3)});
    places.push_back({(20 + frame - x) * scale, (16 - y) * scale, 12 * scale, 16 * scale});
  }
  return draw_clip(layout, frames, [&](int frame, size_t plane, int x, int y) {
    const auto [across, down] = shakes[frame];
    if (frame >= 2 && shared_area(places[frame], {x, y, 1, 1}) > 0) return plane == 0 ? 20 : 60;
    if (plane > 0) return 128;
    if ((x / scale + 19 * frame) % 50 == 0) return 230;
    return 90 +
           ground[(x / scale + across + 4) / 3 % 64 + (y / scale + down + 3) / 3 % 64 * 64] / 4;
  });
}

TEST_P(MotionKernels, SteadyAShakingCamera) {
  const std::vector<std::pair<PictureLayout, int>> cases{
      {wants_small_cases() ? PictureLayout{113, 49}
                           : PictureLayout{209, 97, ColourModel::yuv, 1, 1},
       1},
      {{422, 402, ColourModel::yuv, 1, 1, 10}, 2},
      {{422, 402, ColourModel::grey}, 2}};
  for (const auto& [layout, scale] :
       std::span(cases).first(wants_small_cases() ? 1 : cases.size())) {
    std::vector<Box> places;
    const Sequence clip = stormy_clip(layout,
                                      wants_small_cases() ? 2
                                      : scale == 1        ? 36
                                                          : 5,
                                      scale, places);
    const Findings found = detect(clip, {}, *with_guard_bands(device()));
    expect_same(found, detect_elsewhere(clip, {}));
    for (size_t frame = 2; frame < places.size(); ++frame) {
      ASSERT_EQ(found.blobs[frame].size(), 1) << frame;
      const Box box = found.blobs[frame][0].box;
      EXPECT_GT(4 * shared_area(box, places[frame]), 3 * enclosing(box, places[frame]).area())
          << frame;
    }
  }
}

TEST_P(MotionKernels, FindEachConnectedShapeOnce) {
  for (uint32_t seed = 0; seed < (wants_small_cases() ? 1 : 4); ++seed) {
    const Maze maze(wants_small_cases() ? Plane{3, 2} : Plane{9, 6}, seed);
    const Sequence clip = draw_clip({maze.size().columns, maze.size().rows, ColourModel::grey}, 3,
                                    [&](int frame, size_t, int x, int y) {
                                      return frame == 2 && maze.covers(x, y) ? 200 : 90;
                                    });
    const Findings findings = detect(clip, {}, *with_guard_bands(device()));
    std::vector<Box> boxes;
    for (const Blob& blob : findings.blobs.at(2)) boxes.push_back(blob.box);
    EXPECT_THAT(boxes, testing::UnorderedElementsAreArray(maze.boxes()));
  }
}

// The pitch is odd, so the bars meet the bands in every way, and many words have two of them.
TEST_P(MotionKernels, KeepApartShapesThatShareWords) {
  if (wants_small_cases()) GTEST_SKIP();
  constexpr int kPitch = 21;
  constexpr int kBars = 16;
  const Sequence clip = draw_clip(
      {100, kPitch * kBars + 9, ColourModel::grey}, 3, [&](int frame, size_t, int x, int y) {
        return frame == 2 && x >= 25 && x < 70 && y % kPitch >= 13 ? 200 : 90;
      });
  const Findings findings = detect(clip, {}, *with_guard_bands(device()));
  std::vector<Box> boxes;
  for (const Blob& blob : findings.blobs.at(2)) boxes.push_back(blob.box);
  std::vector<Box> bars(kBars);
  for (int bar = 0; bar < kBars; ++bar) bars[bar] = {25, 13 + bar * kPitch, 45, 8};
  EXPECT_EQ(boxes, bars);
}

INSTANTIATE_TEST_SUITE_P(, MotionKernels, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

TEST(MotionDetector, GivesTheSameForAnyBatchesAndOrderOfCommands) {
  const Sequence clip = busy_clip({50, 33, ColourModel::yuv, 1, 1}, 45);
  const Findings expected = detect_elsewhere(clip, {});
  EXPECT_TRUE(expected.changes.at(15));
  for (uint32_t seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    const Buffering buffering{pick(random, 1, 40), pick(random, 1, 3), pick(random, 1, 3)};
    expect_same(detect(clip, {}, *make_chaos_device({seed}), buffering), expected);
  }
}

TEST(MotionDetector, LearnsNothingFromADamagedPicture) {
  const Sequence clean = busy_clip({50, 33, ColourModel::yuv, 1, 1}, 12);
  Sequence damaged = clean;
  std::mt19937 random;
  damaged.frames.insert(damaged.frames.begin() + 7,
                        random_bytes(clean.format.frame_bytes(), random));
  damaged.info.insert(damaged.info.begin() + 7, clean.info[6])->is_damaged = true;

  Findings expected = detect_elsewhere(clean, {});
  expected.blobs.emplace(expected.blobs.begin() + 7);
  expected.changes.emplace(expected.changes.begin() + 7);
  expected.masks.emplace(expected.masks.begin() + 7, expected.masks[0].size());
  expect_same(detect_elsewhere(damaged, {}), expected);
}

}  // namespace
}  // namespace headrace::test
