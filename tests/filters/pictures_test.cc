#include "reference/pictures.h"

#include <gmock/gmock.h>

#include <cmath>

#include "backend/cpu/cpu_device.h"
#include "base/error.h"
#include "engine/colour.h"
#include "filters/crop/border_finder.h"
#include "filters/format/converter.h"
#include "filters/scale/scaler.h"
#include "support/guarded_device.h"
#include "support/memory_stream.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using pictures::Edges;
using reference::Samples;

Samples plane_samples(const Bytes& frame, const StreamFormat& format, size_t plane) {
  const uint8_t* first = frame.data() + format.plane_offset(plane);
  const size_t count = format.planes[plane].samples();
  if (format.sample_type == SampleType::u8) return {first, first + count};
  const auto* wide = reinterpret_cast<const uint16_t*>(first);
  return {wide, wide + count};
}

// `draw` takes the frame's number, the plane's, the column and the row.
Sequence drawn_pictures(const VideoFormat& video, int count,
                        const std::function<int(int, int, int, int)>& draw) {
  Sequence clip{make_video_format(video, {25, 1})};
  for (int i = 0; i < count; ++i) {
    Bytes& frame = clip.frames.emplace_back();
    for (int plane = 0; plane < std::ssize(clip.format.planes); ++plane) {
      const Plane size = clip.format.planes[plane];
      for (int at = 0; at < size.columns * size.rows; ++at) {
        const int value = draw(i, plane, at % size.columns, at / size.columns);
        frame.push_back(value);
        if (video.layout.bit_depth > 8) frame.push_back(value >> 8);
      }
    }
    clip.info.push_back({.scan = video.scan.value_or(Scan::progressive)});
  }
  return clip;
}

MemorySink filtered(Device& device, Operator& op, const std::vector<Sequence>& clips) {
  MemorySource source(clips, 1);
  MemorySink sink;
  run_pipeline(
      {.source = &source, .operators = {&op}, .sinks = {&sink}, .buffering = {.batch_frames = 3}},
      *with_guard_bands(device));
  return sink;
}

class PictureKernel : public DeviceTest {
 protected:
  int side(int least) { return pick(random_, least, wants_small_cases() ? least + 8 : 90); }
  static int cases() { return wants_small_cases() ? 6 : 60; }

  PictureLayout random_layout(int least_rows = 1) {
    PictureLayout layout{side(1), side(least_rows),
                         static_cast<ColourModel>(pick(random_, 0, 4) % 3)};
    layout.bit_depth = std::array{8, 8, 10, 16}.at(pick(random_, 0, 3));
    layout.has_alpha = layout.model != ColourModel::grey && pick(random_, 0, 3) == 0;
    if (layout.model != ColourModel::yuv) return layout;
    layout.chroma_shift_x = pick(random_, 0, 2);
    layout.chroma_shift_y = pick(random_, 0, 1);
    return layout;
  }

  // Many samples are at the limits, so that the results overshoot. The last frame is progressive.
  Sequence noise(const VideoFormat& video) {
    const int max = (1 << video.layout.bit_depth) - 1;
    Sequence clip = drawn_pictures(video, 3, [&](int, int, int, int) {
      return std::clamp(pick(random_, -max / 4, max + max / 4), 0, max);
    });
    clip.info.back().scan = Scan::progressive;
    return clip;
  }

  std::mt19937 random_;
};

TEST_P(PictureKernel, ScalingMatchesTheReference) {
  for (int i = 0; i < cases(); ++i) {
    VideoFormat video{.layout = random_layout(),
                      .siting = static_cast<ChromaSiting>(pick(random_, 0, 6))};
    PictureLayout& layout = video.layout;
    if (i % 2 == 0) {
      video.scan = Scan::bottom_first;
      layout.height = round_up(layout.height, 4);
    }
    const Plane size{i % 5 == 1 ? layout.width : side(1), i % 3 == 1 ? layout.height : side(1)};
    const auto kernel = static_cast<pictures::Interpolation>(i % 7);
    const Sequence clip = noise(video);
    pictures::Scaler scaler({size, kernel}, false);
    const MemorySink sink = filtered(device(), scaler, {clip});
    const StreamFormat& output = sink.formats.at(0);
    for (size_t plane = 0; plane < output.planes.size(); ++plane) {
      const bool is_chroma = plane == 1 || plane == 2;
      const auto sampling = [&](int Plane::*length, int shift, double offset) {
        const double step = 1.0 * clip.format.planes[0].*length / size.*length;
        const double centre = is_chroma ? (offset + 0.5) / (1 << shift) : 0.5;
        return pictures::Sampling{clip.format.planes[plane].*length, output.planes[plane].*length,
                                  centre * step - centre, step};
      };
      const auto [x, y] = pictures::chroma_offset(video);
      for (size_t frame = 0; frame < clip.frames.size(); ++frame) {
        Samples wanted = reference::resample(plane_samples(clip.frames[frame], clip.format, plane),
                                             layout.bit_depth, kernel,
                                             sampling(&Plane::columns, layout.chroma_shift_x, x),
                                             sampling(&Plane::rows, layout.chroma_shift_y, y),
                                             clip.info[frame].scan != Scan::progressive);
        const int dropped = 16 - layout.bit_depth;
        for (int& value : wanted) value = std::min(value + (1 << dropped) / 2, 65535) >> dropped;
        ASSERT_EQ(plane_samples(sink.frames.at(frame), output, plane), wanted)
            << "case " << i << ", frame " << frame << ", plane " << plane;
      }
    }
  }
}

TEST_P(PictureKernel, CroppingCopiesEachPlaneAcrossChangesOfFormat) {
  const Edges edges{4, 2, 3, 1};
  std::vector<Sequence> clips;
  for (int i = 0; i < cases() / 2; ++i) {
    PictureLayout layout = random_layout(4);
    layout.width += 7;
    clips.push_back(noise({layout}));
  }
  pictures::Cropper cropper([&](const PictureLayout&) { return edges; }, false);
  const MemorySink sink = filtered(device(), cropper, clips);
  std::vector<Bytes> wanted;
  for (const Sequence& clip : clips) {
    const PictureLayout& layout = clip.format.video->layout;
    std::vector<Samples> planes;
    for (const Bytes& frame : clip.frames) {
      for (size_t i = 0; i < clip.format.planes.size(); ++i)
        planes.push_back(plane_samples(frame, clip.format, i));
    }
    const auto cut = [&](int frame, int plane, int x, int y) {
      const bool is_chroma = plane == 1 || plane == 2;
      x += edges.left >> (is_chroma ? layout.chroma_shift_x : 0);
      y += edges.top >> (is_chroma ? layout.chroma_shift_y : 0);
      return planes[frame * clip.format.planes.size() + plane].at(
          y * clip.format.planes[plane].columns + x);
    };
    for (const Bytes& frame : drawn_pictures(*cropped(clip.format, edges).video, 3, cut).frames)
      wanted.push_back(frame);
  }
  EXPECT_TRUE(same_frames(sink.frames, wanted));
}

TEST_P(PictureKernel, MatricesAndLevelsAreRoundedToTheNearest) {
  const auto random_video = [&](int width, int height) {
    return VideoFormat{.layout = {width, height, static_cast<ColourModel>(pick(random_, 1, 2)), 0,
                                  0, std::array{8, 10, 16}.at(pick(random_, 0, 2))},
                       .range = static_cast<ColourRange>(pick(random_, 1, 2)),
                       .matrix = std::array{1, 6, 9}.at(pick(random_, 0, 2))};
  };
  for (int i = 0; i < cases(); ++i) {
    const Sequence clip = noise(random_video(side(1), 5));
    VideoFormat to = random_video(0, 0);
    if (to.layout.model == ColourModel::rgb) to.matrix = VideoFormat::kUnspecified;
    pictures::Converter converter(
        {.layout = to.layout, .matrix = to.matrix, .range = to.range, .dithers = false}, false);
    const MemorySink sink = filtered(device(), converter, {clip});
    std::array<Samples, 3> given;
    std::array<Samples, 3> got;
    for (size_t plane = 0; plane < 3; ++plane) {
      given[plane] = plane_samples(clip.frames[1], clip.format, plane);
      got[plane] = plane_samples(sink.frames.at(1), sink.formats.at(0), plane);
    }
    for (size_t at = 0; at < got[0].size(); ++at) {
      const auto wanted = reference::convert(
          {1.0 * given[0][at], 1.0 * given[1][at], 1.0 * given[2][at]}, *clip.format.video, to);
      for (size_t plane = 0; plane < 3; ++plane)
        ASSERT_NEAR(got[plane][at], wanted[plane], 0.51) << "case " << i << ", plane " << plane;
    }
  }
}

TEST_P(PictureKernel, EveryConversionGivesTheBitsOfTheCpu) {
  const auto cpu = open_cpu_device(1);
  for (int i = 0; i < cases(); ++i) {
    const Sequence clip = noise({.layout = random_layout(), .scan = static_cast<Scan>(i % 3)});
    pictures::Converter converter({.layout = random_layout(),
                                   .range = static_cast<ColourRange>(pick(random_, 0, 2)),
                                   .siting = static_cast<ChromaSiting>(pick(random_, 0, 6))},
                                  false);
    ASSERT_TRUE(same_frames(filtered(device(), converter, {clip}).frames,
                            filtered(*cpu, converter, {clip}).frames))
        << "case " << i;
  }
}

TEST_P(PictureKernel, DitherKeepsTheMeanOfEachField) {
  for (const ColourRange range : {ColourRange::limited, ColourRange::full}) {
    const VideoFormat video{
        .layout = {16, 32, ColourModel::grey, 0, 0, 12}, .range = range, .scan = Scan::top_first};
    const Sequence clip =
        drawn_pictures(video, 5, [](int i, int, int, int) { return 2000 + 3 * i; });
    pictures::Converter converter({.layout = PictureLayout{.model = ColourModel::grey}}, false);
    const MemorySink sink = filtered(device(), converter, {clip});
    for (int i = 0; i < 5; ++i) {
      std::array<double, 2> means{};
      for (int at = 0; at < 512; ++at) means.at(at / 16 % 2) += sink.frames.at(i)[at] / 256.0;
      const double exact = (2000 + 3 * i) * (range == ColourRange::full ? 255.0 / 4095 : 1.0 / 16);
      EXPECT_THAT(means, testing::Each(testing::DoubleNear(exact, 0.003)));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, PictureKernel, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

// A ramp down the frame, in which the bottom field is brighter, stays one wherever its rows move.
TEST(PictureFields, KeepTheirPlacesAndStayApart) {
  const auto level = [](double place, int y) { return 1000 + 200 * place + y % 2 * 20000; };
  const VideoFormat video{.layout = {8, 96, ColourModel::yuv, 1, 1, 16}, .scan = Scan::top_first};
  const Sequence clip = drawn_pictures(video, 1, [&](int, int plane, int, int y) {
    return static_cast<int>(level((y + 0.5) * (plane > 0 ? 2 : 1), y));
  });
  pictures::Scaler larger({{8, 160}, pictures::Interpolation::bicubic}, false);
  pictures::Scaler smaller({{8, 48}, pictures::Interpolation::bicubic}, false);
  pictures::Converter deeper({.layout = PictureLayout{0, 0, ColourModel::yuv, 1, 0, 16}}, false);
  for (Operator* op : std::initializer_list<Operator*>{&larger, &smaller, &deeper}) {
    const MemorySink sink = filtered(*open_cpu_device(1), *op, {clip});
    for (size_t plane = 0; plane < 2; ++plane) {
      const auto [columns, rows] = sink.formats.at(0).planes[plane];
      const Samples got = plane_samples(sink.frames.at(0), sink.formats[0], plane);
      for (int y = rows / 4; y < rows * 3 / 4; ++y)
        EXPECT_NEAR(got[y * columns], level((y + 0.5) * 96 / rows, y), 2) << rows << " rows, " << y;
    }
  }
}

TEST(Cropper, AnOddTopTurnsTheFieldOrderAndInterlacedChromaIsRefused) {
  const auto crop = [](int shift_y, int top) {
    Sequence clip = drawn_pictures({{8, 16, ColourModel::yuv, 1, shift_y}}, 2,
                                   [](int, int, int, int) { return 0; });
    clip.info[1].scan = Scan::top_first;
    pictures::Cropper cropper([&](const PictureLayout&) { return Edges{.top = top}; }, false);
    return filtered(*open_cpu_device(1), cropper, {clip}).info;
  };
  EXPECT_EQ(crop(0, 1).at(0).scan, Scan::progressive);
  EXPECT_EQ(crop(0, 1).at(1).scan, Scan::bottom_first);
  EXPECT_THAT([&] { crop(1, 2); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("are 0,0,0,0 and 0,4,0,0")));
}

TEST(BorderFinder, TakesBordersAndNothingThatIsEverLit) {
  std::mt19937 random;
  const auto found = [&](const std::function<int(int, int, int)>& luma) {
    const VideoFormat video{{320, 240, ColourModel::yuv, 1, 1}};
    pictures::BorderFinder finder;
    filtered(*open_cpu_device(1), finder, {drawn_pictures(video, 6, [&](int i, int, int x, int y) {
      return luma(i, x, y) + pick(random, -6, 6);
    })});
    return finder.borders().at({320, 240}).edges_for(video.layout).text();
  };
  const auto boxed = [](int x, int y) { return x >= 11 && x < 312 && y >= 30 && y < 208; };
  EXPECT_EQ(found([&](int i, int x, int y) { return boxed(x, y) ? 16 + 4 * i : 16; }), "10,28,8,32")
      << "a fade to a dark scene";
  EXPECT_EQ(found([&](int, int x, int y) { return boxed(x, y) || y == 1 ? 120 : 20; }),
            "10,28,8,32")
      << "time code";
  EXPECT_EQ(found([&](int i, int x, int y) {
              return boxed(x, y) || (i == 2 && x / 40 == 3 && y >= 216 && y < 226) ? 120 : 16;
            }),
            "10,28,8,12")
      << "a subtitle";
  EXPECT_EQ(found([](int, int, int) { return 16; }), "0,0,0,0") << "black";
  EXPECT_EQ(found([](int, int x, int y) { return std::hypot(x - 160, y - 120) < 60 ? 200 : 16; }),
            "0,0,0,0")
      << "the moon";
}

}  // namespace
}  // namespace headrace::test
