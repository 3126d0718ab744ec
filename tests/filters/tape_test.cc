// The dejitter and dropouts filters, on drawn scenes whose undamaged form is known.

#include <cmath>
#include <functional>

#include "backend/cpu/cpu_device.h"
#include "filters/dejitter/dejitterer.h"
#include "filters/dropouts/mender.h"
#include "support/guarded_device.h"
#include "support/memory_stream.h"
#include "support/targets.h"

namespace headrace::test {
namespace taping {

using dejitter::Dejitterer;
using dropouts::DropoutMender;

// A sample's place. The column is in luma samples, and the row is the first luma row that it
// covers.
struct Spot {
  int frame;
  int plane;
  double x;
  int y;
};

// In levels of 8 bits.
using TapeScene = std::function<double(Spot)>;

Sequence tape_of(const PictureLayout& layout, int frames, const TapeScene& scene) {
  Sequence clip{make_video_format({.layout = layout, .scan = Scan::top_first}, {25, 1})};
  for (int frame = 0; frame < frames; ++frame) {
    Bytes& bytes = clip.frames.emplace_back();
    for (int plane = 0; plane < std::ssize(clip.format.planes); ++plane) {
      const Plane size = clip.format.planes[plane];
      const bool is_chroma = layout.model == ColourModel::yuv && (plane == 1 || plane == 2);
      const int across = is_chroma ? layout.chroma_shift_x : 0;
      const int down = is_chroma ? layout.chroma_shift_y : 0;
      for (int at = 0; at < size.columns * size.rows; ++at) {
        const int row = at / size.columns;
        const double level = scene({frame, plane, static_cast<double>(at % size.columns << across),
                                    (row >> 1 << (down + 1)) + (row & 1)});
        const long value =
            std::lround(std::ldexp(std::clamp(level, 0.0, 255.0), layout.bit_depth - 8));
        bytes.push_back(value);
        if (layout.bit_depth > 8) bytes.push_back(value >> 8);
      }
    }
    clip.info.push_back({.scan = Scan::top_first});
  }
  return clip;
}

// Detail at several slants, which pans by `speed` samples a field.
TapeScene weave_pattern(double speed) {
  return [speed](Spot at) {
    const double x = (at.x + speed * (2 * at.frame + at.y % 2)) / (at.plane == 0 ? 1 : 3);
    return 125 + 25 * std::sin(0.31 * x + 0.03 * at.y + at.plane) +
           20 * std::sin(0.83 * x - 0.05 * at.y) + 15 * std::sin(0.13 * x + 0.09 * at.y);
  };
}

// The same for the same numbers, and from -1 to 1.
double chance_of(int a, int b, int c = 0) {
  uint32_t bits = a * 0x9e3779b1U + b * 0x85ebca77U + c * 0xc2b2ae3dU + 1;
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
  return bits / 2147483648.0 - 1;
}

TapeScene displaced(const TapeScene& scene, const std::function<double(Spot)>& shift) {
  return [=](Spot at) {
    at.x -= shift(at);
    return scene(at);
  };
}

double white_jitter(Spot at) { return 1.5 * chance_of(at.frame, at.y); }

double wobble_of(Spot at) {
  const int field = 2 * at.frame + at.y % 2;
  return 1.5 * (std::sin(0.09 * at.y + 9 * chance_of(field, -1)) +
                std::sin(0.05 * at.y + 9 * chance_of(field, -2)));
}

// Three in a frame: white with a tail; black, of two lines; and noise. The first and last rows get
// some too.
TapeScene streaked(const TapeScene& scene, const PictureLayout& layout) {
  return [=](Spot at) {
    double level = scene(at);
    if (at.plane > 0 && (layout.model == ColourModel::yuv || at.plane == 3)) return level;
    for (int kind = 0; kind < 3; ++kind) {
      const auto draw = [&](int what, int limit) {
        return static_cast<int>((chance_of(at.frame, kind, what) + 1) / 2 * limit);
      };
      const int row = kind == 0 && at.frame % 4 == 1 ? at.frame / 4 % 2 * (layout.height - 1)
                                                     : draw(0, layout.height);
      const int length = 36 + draw(1, layout.width / 3);
      const double along = (at.x - draw(2, layout.width - length)) / length;
      if ((at.y != row && (kind != 1 || at.y != row + 2)) || along < 0 || along >= 1) continue;
      if (kind == 0) level += (235 - level) * std::min(3 - 3 * along, 1.0);
      if (kind == 1) level = 16;
      if (kind == 2) level = 125 + 110 * chance_of(at.frame, static_cast<int>(at.x), 7);
    }
    return level;
  };
}

std::vector<Bytes> played(Device& device, Operator& op, const std::vector<Sequence>& clips,
                          int batch) {
  MemorySource source(clips, 1);
  MemorySink sink;
  run_pipeline({.source = &source,
                .operators = {&op},
                .sinks = {&sink},
                .buffering = {.batch_frames = batch}},
               *with_guard_bands(device));
  return sink.frames;
}

template <class Made>
std::vector<Bytes> played_on_cpu(const Sequence& clip) {
  Made op;
  return played(*open_cpu_device(1), op, {clip}, 1);
}

// The first target to run sets what the others must give, whatever their instruction sets.
template <class Made>
const std::vector<Bytes>& expected_of(const PictureLayout& layout, const Sequence& clip) {
  static std::map<std::string, std::vector<Bytes>> results;
  std::vector<Bytes>& frames = results[name_of(layout)];
  if (frames.empty()) frames = played_on_cpu<Made>(clip);
  return frames;
}

// Away from the sides, where a shift loses samples.
double plane_error(const std::vector<Bytes>& got, const Sequence& truth, size_t plane) {
  const Plane size = truth.format.planes[plane];
  const bool is_wide = truth.format.sample_type == SampleType::u16;
  double sum = 0;
  for (size_t frame = 0; frame < got.size(); ++frame) {
    const auto sample = [&](const Bytes& bytes, size_t at) {
      const uint8_t* first = &bytes[truth.format.plane_offset(plane) + (is_wide ? 2 * at : at)];
      return is_wide ? first[0] + 256 * first[1] : first[0];
    };
    for (size_t at = 0; at < size.samples(); ++at) {
      const auto x = static_cast<int>(at % size.columns);
      if (x < 4 || x >= size.columns - 4) continue;
      sum += std::pow(sample(got[frame], at) - sample(truth.frames[frame], at), 2);
    }
  }
  return sum;
}

double gain_in_db(const std::vector<Bytes>& got, const Sequence& worn, const Sequence& truth,
                  size_t plane = 0) {
  return 10 * std::log10(plane_error(worn.frames, truth, plane) / plane_error(got, truth, plane));
}

class TapeFilter : public DeviceTest {
 protected:
  static std::vector<PictureLayout> layouts() {
    if (wants_small_cases()) return {{162, 90, ColourModel::yuv, 1, 1}};
    return {{162, 90, ColourModel::yuv, 1, 1},
            {171, 93, ColourModel::yuv, 2, 0, 10},
            {190, 100, ColourModel::rgb, 0, 0, 16, true},
            {131, 390, ColourModel::grey}};
  }
  static int frames() { return wants_small_cases() ? 5 : 9; }
};

TEST_P(TapeFilter, DejitterSteadiesEveryPlaneAsOnTheCpu) {
  for (const PictureLayout& layout : layouts()) {
    SCOPED_TRACE(name_of(layout));
    const Sequence truth = tape_of(layout, frames(), weave_pattern(0.4));
    const Sequence worn = tape_of(layout, frames(), displaced(weave_pattern(0.4), white_jitter));
    Dejitterer op;
    const std::vector<Bytes> got = played(device(), op, {worn}, 4);
    EXPECT_TRUE(same_frames(got, expected_of<Dejitterer>(layout, worn)));
    EXPECT_EQ(op.totals().shifted_frames, frames());
    EXPECT_GT(gain_in_db(got, worn, truth), wants_small_cases() ? 7 : 9);
    // A row of chroma is drawn with the first of its luma rows, and moved by the mean of them all.
    for (size_t plane = 1; plane < truth.format.planes.size(); ++plane)
      EXPECT_GT(gain_in_db(got, worn, truth, plane), layout.chroma_shift_y > 0 ? 1 : 6) << plane;
  }
}

TEST_P(TapeFilter, DropoutsAreMendedAsOnTheCpu) {
  for (const PictureLayout& layout : layouts()) {
    SCOPED_TRACE(name_of(layout));
    const Sequence truth = tape_of(layout, frames(), weave_pattern(0.4));
    const Sequence worn = tape_of(layout, frames(), streaked(weave_pattern(0.4), layout));
    DropoutMender op;
    const std::vector<Bytes> got = played(device(), op, {worn}, 4);
    EXPECT_TRUE(same_frames(got, expected_of<DropoutMender>(layout, worn)));
    EXPECT_GT(op.totals().dropouts, 0);
    if (wants_small_cases()) continue;
    EXPECT_GT(gain_in_db(got, worn, truth), 10);
  }
}

TEST_P(TapeFilter, NoiseOfAnySizePassesUnchanged) {
  std::vector<Sequence> clips;
  std::vector<Bytes> all;
  for (const Plane size : {Plane{1, 1}, {2, 3}, {7, 40}, {33, 2}, {65, 9}}) {
    for (const int depth : {8, 12}) {
      const PictureLayout layout{size.columns, size.rows, ColourModel::yuv, 1, 1, depth};
      clips.push_back(tape_of(layout, depth == 8 ? 3 : 1, [](Spot at) {
        return 128 + 128 * chance_of(at.frame, static_cast<int>(at.x), at.y);
      }));
      all.insert(all.end(), clips.back().frames.begin(), clips.back().frames.end());
    }
  }
  Dejitterer dejitterer;
  EXPECT_TRUE(same_frames(played(device(), dejitterer, clips, 2), all));
  DropoutMender mender;
  EXPECT_TRUE(same_frames(played(device(), mender, clips, 2), all));
}

INSTANTIATE_TEST_SUITE_P(, TapeFilter, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

constexpr PictureLayout kGreyTape{192, 160, ColourModel::grey};

TEST(Dejitter, LeavesChromaThatDoesNotMove) {
  const PictureLayout layout{192, 96, ColourModel::yuv, 1, 1};
  const Sequence truth = tape_of(layout, 8, weave_pattern(0));
  const Sequence worn = tape_of(layout, 8, displaced(weave_pattern(0), [](Spot at) {
                                  return at.plane == 0 ? white_jitter(at) : 0;
                                }));
  const std::vector<Bytes> got = played_on_cpu<Dejitterer>(worn);
  EXPECT_GT(gain_in_db(got, worn, truth), 9);
  EXPECT_EQ(plane_error(got, truth, 1), 0);
}

TEST(Dejitter, FindsSlowWobbleInAStill) {
  const Sequence worn = tape_of(kGreyTape, 16, displaced(weave_pattern(0), wobble_of));
  const Sequence truth = tape_of(kGreyTape, 16, weave_pattern(0));
  EXPECT_GT(gain_in_db(played_on_cpu<Dejitterer>(worn), worn, truth), 5);
}

TEST(Dejitter, FindsSlowWobbleInAFastPanFromTheBorders) {
  const TapeScene scene = [inside = weave_pattern(9)](Spot at) {
    const double lit = std::clamp(std::min(at.x - 8, kGreyTape.width - 10 - at.x) / 2, 0.0, 1.0);
    return 16 + lit * (inside(at) - 16);
  };
  const Sequence worn = tape_of(kGreyTape, 12, displaced(scene, wobble_of));
  EXPECT_GT(gain_in_db(played_on_cpu<Dejitterer>(worn), worn, tape_of(kGreyTape, 12, scene)), 8);
}

TEST(Dropouts, ALoneOneIsMendedWithItsColourAndNothingElseChanges) {
  const PictureLayout layout{192, 64, ColourModel::yuv, 1, 0};
  const TapeScene scene = weave_pattern(0);
  const Sequence worn = tape_of(layout, 5, [&](Spot at) {
    return at.frame == 2 && at.y == 31 && at.x >= 40 && at.x < 120 ? 235 : scene(at);
  });
  EXPECT_TRUE(same_frames(played_on_cpu<DropoutMender>(worn), tape_of(layout, 5, scene).frames));
}

TEST(TapeFilters, LeaveWhatOnlyLooksLikeWear) {
  const TapeScene back = weave_pattern(0.4);
  const auto field_of = [](Spot at) { return 2 * at.frame + at.y % 2; };
  const std::map<std::string, TapeScene> scenes{
      {"a noisy fast pan",
       [inside = weave_pattern(7)](Spot at) {
         return inside(at) + 17 * chance_of(at.frame, static_cast<int>(at.x), at.y);
       }},
      {"a ragged still", displaced(weave_pattern(0), [](Spot at) { return chance_of(0, at.y); })},
      {"a swaying shake",
       displaced(back, [](Spot at) { return chance_of(at.frame, 0) * at.y / 40; })},
      {"scrolling checks",
       [&](Spot at) {
         return (static_cast<int>(at.x) / 8 + (at.y + 3 * field_of(at)) / 8) % 2 * 200;
       }},
      {"scrolling rules",
       [&](Spot at) { return (at.y + 2 * field_of(at)) % 37 == 0 && at.x > 30 ? 235 : back(at); }},
      {"a blinking rule",
       [&](Spot at) { return at.y == 50 && at.x > 30 && at.frame % 4 < 2 ? 235 : back(at); }},
      {"flashes", [&](Spot at) { return back(at) + (field_of(at) % 7 == 3 ? 100 : 0); }},
      {"sparks", [&](Spot at) {
         return chance_of(at.frame, static_cast<int>(at.x) / 9, at.y) > 0.97 ? 235 : back(at);
       }}};
  for (const auto& [name, scene] : scenes) {
    const Sequence clip = tape_of(kGreyTape, 10, scene);
    EXPECT_TRUE(same_frames(played_on_cpu<Dejitterer>(clip), clip.frames)) << name;
    EXPECT_TRUE(same_frames(played_on_cpu<DropoutMender>(clip), clip.frames)) << name;
  }
}

}  // namespace taping
}  // namespace headrace::test
