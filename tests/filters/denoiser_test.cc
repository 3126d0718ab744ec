#include "filters/denoise/denoiser.h"

#include <cstring>
#include <map>

#include "backend/cpu/cpu_device.h"
#include "backend/cpu/stripe_queue.h"
#include "support/chaos_device.h"
#include "support/guarded_device.h"
#include "support/memory_stream.h"
#include "support/scenes.h"
#include "support/targets.h"

namespace headrace::test {
namespace denoising {

using namespace drawn;

// Its standard deviation in 8-bit steps, by brightness from 0 to 1, and time.
using NoiseModel = std::function<double(double level, int time)>;
using Region = std::function<bool(int x, int y, int time)>;

NoiseModel steady(double deviation) {
  return [=](double /*level*/, int /*time*/) { return deviation; };
}

double soft(double x, double y) { return 0.15 + 0.7 * texture(x / 3, y / 3); }

Scene drift(double across, double down) {
  return [=](double x, double y, int time) { return soft(x + across * time, y + down * time); };
}

struct Cleaned {
  std::vector<Bytes> frames;
  denoise::Tally tally;

  double mean(double denoise::Tally::*which) const {
    return tally.*which / static_cast<double>(tally.pictures);
  }
};

class NoisyClip {
 public:
  NoisyClip(const VideoFormat& video, const Scene& scene, const NoiseModel& noise, int frames)
      : noisy_{make_video_format(video, {25, 1})}, step_(1 << (video.layout.bit_depth - 8)) {
    std::mt19937 random;
    std::normal_distribution gaussian;
    const StreamFormat& format = noisy_.format;
    truth_.assign(frames, Bytes(format.frame_bytes()));
    noisy_.frames = truth_;
    for_each_sample([&](int frame, size_t plane, int x, int y, size_t at) {
      const int field = (y + (video.scan == Scan::bottom_first ? 1 : 0)) % 2;
      const int time = video.is_interlaced() ? 2 * frame + field : frame;
      const double wide = static_cast<double>(video.layout.width) / format.planes[plane].columns;
      const double tall = static_cast<double>(video.layout.height) / format.planes[plane].rows;
      const double level = scene(x * wide, y * tall, time);
      const auto store = [&](Bytes& picture, double steps) {
        const auto value =
            static_cast<uint16_t>(std::clamp(std::lround(steps * step_), 0L, 256L * step_ - 1));
        std::memcpy(&picture[at], &value, sample_size());
      };
      store(truth_[frame], 255 * level);
      store(noisy_.frames[frame], 255 * level + noise(level, time) * gaussian(random));
    });
  }

  const std::vector<Bytes>& frames() const { return noisy_.frames; }

  std::vector<Bytes> through(Operator& op, Device& device, Buffering buffering = {}) const {
    MemorySource source({noisy_}, 1);
    MemorySink sink;
    run_pipeline({&source, {&op}, {&sink}, buffering}, device);
    return sink.frames;
  }
  Cleaned clean(Device& device, double strength = 1, Buffering buffering = {}) const {
    denoise::Denoiser denoiser({strength});
    return {through(denoiser, device, buffering), denoiser.tally()};
  }
  Cleaned clean(double strength = 1) const { return clean(*open_cpu_device(1), strength); }

  // The root of the mean square, in 8-bit steps.
  double error(const std::vector<Bytes>& pictures, size_t plane = 0,
               const Region& region = {}) const {
    double sum = 0;
    int count = 0;
    for_each_sample([&](int frame, size_t its_plane, int x, int y, size_t at) {
      if (its_plane != plane || (region && !region(x, y, frame))) return;
      sum += std::pow(sample(pictures.at(frame), at) - sample(truth_[frame], at), 2);
      ++count;
    });
    return std::sqrt(sum / count) / step_;
  }

 private:
  size_t sample_size() const { return step_ == 1 ? 1 : 2; }
  int sample(const Bytes& picture, size_t at) const {
    return picture[at] + (sample_size() == 2 ? 256 * picture[at + 1] : 0);
  }
  void for_each_sample(const std::function<void(int, size_t, int, int, size_t)>& visit) const {
    for (int frame = 0; frame < std::ssize(truth_); ++frame) {
      size_t at = 0;
      for (size_t plane = 0; plane < noisy_.format.planes.size(); ++plane) {
        for (int y = 0; y < noisy_.format.planes[plane].rows; ++y) {
          for (int x = 0; x < noisy_.format.planes[plane].columns; ++x, at += sample_size())
            visit(frame, plane, x, y, at);
        }
      }
    }
  }

  Sequence noisy_;
  int step_;
  std::vector<Bytes> truth_;
};

const VideoFormat kColour{{96, 64, ColourModel::yuv, 1, 1}};
const VideoFormat kGrey{{128, 64, ColourModel::grey}};

using DenoiserKernels = DeviceTest;

// The first target to run sets what the others must give.
bool is_as_on_other_targets(const std::string& name, const std::vector<Bytes>& got) {
  static std::map<std::string, std::vector<Bytes>> first_results;
  return same_frames(got, first_results.try_emplace(name, got).first->second);
}

TEST_P(DenoiserKernels, GiveTheSameBytesEverywhereAndLessNoiseInEveryPlaneButAlpha) {
  if (wants_small_cases()) GTEST_SKIP() << "the meter needs larger pictures";
  const Scene torn = [](double x, double y, int time) {
    return soft(x / 2 + (x < 40 ? 1.1 : -9.0) * time, y / 2 - 0.3 * time);
  };
  const std::vector<VideoFormat> formats{
      {{141, 37, ColourModel::yuv, 1, 1}},
      {{128, 33, ColourModel::yuv, 2, 0, 8, true}},
      {.layout = {75, 51, ColourModel::yuv, 1, 0, 10}, .scan = Scan::bottom_first},
      {{33, 42, ColourModel::rgb, 0, 0, 16}}};
  for (size_t i = 0; i < formats.size(); ++i) {
    SCOPED_TRACE(i);
    const NoisyClip clip(formats[i], torn, steady(9), formats[i].is_interlaced() ? 3 : 6);
    const std::vector<Bytes> got = clip.clean(*with_guard_bands(device())).frames;
    EXPECT_TRUE(is_as_on_other_targets(std::to_string(i), got));
    for (size_t plane = 0; plane < 3; ++plane)
      EXPECT_LT(clip.error(got, plane), plane == 0 ? 6 : 8.5);
    if (formats[i].layout.has_alpha) {
      EXPECT_EQ(clip.error(got, 3), clip.error(clip.frames(), 3));
    }
  }
}

// What AMX does, as Intel's manual defines it.
class EmulatedTiles final : public denoise::MatrixUnit {
  void multiply(const denoise::TileProduct& product, denoise::TileSums& sums) const override {
    constexpr int kSide = denoise::kTileSide;
    sums = {};
    const denoise::MatrixTile* tile = product.weights;
    for (int turn = 0; turn < product.steps * product.taps * product.halves; ++turn, ++tile) {
      const int tap = turn / product.halves;
      const int32_t* lines =
          product.lines + tap / product.taps * kSide * product.stride + tap % product.taps;
      for (int unit = 0; unit < kSide; ++unit) {
        const auto* weights = reinterpret_cast<const int8_t*>(tile->rows[unit].data());
        for (int k = 0; k < 4 * kSide; ++k) {
          const auto* bytes = reinterpret_cast<const uint8_t*>(lines + k / 4 * product.stride);
          for (int cell = 0; cell < 2 * kSide && weights[k] != 0; ++cell) {
            sums[turn % product.halves * 2 + cell / kSide].rows[unit][cell % kSide] +=
                weights[k] * bytes[4 * cell + k % 4];
          }
        }
      }
    }
  }
};

// Denoises a short clip, whatever the meter would say.
class ForcedDenoiser final : public Operator {
 public:
  explicit ForcedDenoiser(const denoise::MatrixUnit* tiles = nullptr) : tiles_(tiles) {}

  Contract prepare(const StreamFormat& input, Compute& compute) override {
    kernels_ = std::make_unique<KernelSet>(denoise::load_kernels(compute));
    surveyor_ = std::make_unique<denoise::Surveyor>(input, 1, *kernels_);
    networks_ = compute.device().backend == Backend::cpu
                    ? denoise::make_cpu_networks(surveyor_->ring(), compute, tiles_)
                    : denoise::make_gpu_networks(surveyor_->ring(), 1, *kernels_);
    return {.output = input, .future = denoise::kReach};
  }
  void process(const Window& input, Output& output, Compute& /*compute*/) override {
    if (input.position() == 0) survey(input);
    for (int64_t i = 0; i < input.size(); ++i) {
      const int64_t picture = input.position() + i;
      networks_->run({&surveyor_->ring(),
                      surveyor_->ring().batch(picture, 1, frames_),
                      surveyor_->vectors(picture),
                      {{denoise::Dose{{100, 90, 80, 70}, {160, 180, 200, 230}, 100}}},
                      output.add_picture(input.info(i))});
    }
  }

  std::vector<Bytes> surveys;

 private:
  void survey(const Window& input) {
    for (; input.has(frames_); ++frames_) surveyor_->add({.first = input[frames_]}, {});
    for (const denoise::Histograms& survey : surveyor_->finish()) {
      const auto* counts = reinterpret_cast<const uint8_t*>(&survey);
      surveys.emplace_back(counts, counts + sizeof survey);
    }
  }

  const denoise::MatrixUnit* tiles_;
  std::unique_ptr<KernelSet> kernels_;
  std::unique_ptr<denoise::Surveyor> surveyor_;
  std::unique_ptr<denoise::Networks> networks_;
  int frames_ = 0;
};

TEST_P(DenoiserKernels, StayInsidePicturesOfAnySize) {
  for (const Plane size : {Plane{13, 7}, Plane{1, 1}, Plane{3, 20}, Plane{130, 9}}) {
    const NoisyClip clip({{size.columns, size.rows, ColourModel::grey}}, drift(1, 0), steady(12),
                         2);
    ForcedDenoiser denoiser;
    const std::vector<Bytes> got = clip.through(denoiser, *with_guard_bands(device()));
    EXPECT_TRUE(is_as_on_other_targets(shape_text(size), got));
    EXPECT_TRUE(is_as_on_other_targets(shape_text(size) + " survey", denoiser.surveys));
    if (size.samples() > 1) {
      EXPECT_LT(clip.error(got), clip.error(clip.frames())) << shape_text(size);
    }
    if (wants_small_cases()) break;
  }
}

INSTANTIATE_TEST_SUITE_P(, DenoiserKernels, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

TEST(Denoiser, GivesTheSameBytesWithAMatrixUnit) {
  const NoisyClip clip({{70, 40, ColourModel::grey}}, drift(1, 0), steady(12), 2);
  const auto through = [&](const denoise::MatrixUnit* tiles) {
    ForcedDenoiser denoiser(tiles);
    return clip.through(denoiser, *open_cpu_device(1));
  };
  const EmulatedTiles emulated;
  const std::vector<Bytes> expected = through(nullptr);
  EXPECT_TRUE(same_frames(through(&emulated), expected));
  EXPECT_TRUE(same_frames(through(denoise::find_amx()), expected));
}

TEST(Denoiser, GivesTheSameBytesWhenThreadsShareAPicture) {
#ifdef HEADRACE_THREAD_SANITIZED
  GTEST_SKIP() << "the thread sanitizer cannot see into oneTBB";
#endif
  const NoisyClip clip({{32, 1000, ColourModel::grey}}, drift(1, 0), steady(12), 3);
  const auto through = [&](int threads) {
    ForcedDenoiser denoiser;
    return clip.through(denoiser, *open_cpu_device(threads));
  };
  EXPECT_TRUE(same_frames(through(0), through(1)));
}

TEST(StripeQueue, SharesOutEachRowOnceAndLeavesShortStripesWhole) {
  constexpr int kStep = 16;
  StripeQueue queue(kStep, 48);
  queue.open(1, [] {
    return std::vector<StripeQueue::Stripe>{{0, 0, 64, 0, 584}, {0, 1, 64, 0, 72}};
  });
  std::vector<size_t> claimed;
  while (const std::optional<size_t> index = queue.claim()) claimed.push_back(*index);
  EXPECT_GT(claimed.size(), 4);
  std::array<std::vector<int>, 2> takers{std::vector<int>(584), std::vector<int>(72)};
  for (const size_t index : claimed) {
    auto left = queue.take_step(index);
    EXPECT_TRUE(left.image == 0 || left.top == 0);
    for (; left.top < left.bottom; left = queue.take_step(index)) {
      for (int y = left.top; y < std::min(left.top + kStep, left.bottom); ++y)
        ++takers.at(left.image).at(y);
    }
  }
  for (const std::vector<int>& rows : takers) EXPECT_EQ(rows, std::vector(rows.size(), 1));
}

TEST(Denoiser, MeasuresWeakAndStrongNoiseAndTakesMostOfItOut) {
  for (const double deviation : {2.5, 12.0}) {
    const NoisyClip clip(kColour, drift(1.3, -0.4), steady(deviation), 9);
    const Cleaned cleaned = clip.clean();
    EXPECT_NEAR(cleaned.mean(&denoise::Tally::luma), deviation, 0.25 * deviation);
    EXPECT_NEAR(cleaned.mean(&denoise::Tally::chroma), deviation, 0.3 * deviation);
    EXPECT_LT(cleaned.mean(&denoise::Tally::blocking), 0.2);
    EXPECT_LT(clip.error(cleaned.frames), 0.5 * deviation);
    EXPECT_LT(clip.error(cleaned.frames, 1), 0.7 * deviation);
  }
}

TEST(Denoiser, PassesCleanPicturesBitForBit) {
  for (const Scene& scene : {drift(0, 0), drift(2.3, 0.7)}) {
    const NoisyClip clip(kColour, scene, steady(0.3), 6);
    EXPECT_TRUE(same_frames(clip.clean().frames, clip.frames()));
  }
}

// No filter of one picture could tell such texture from the noise.
TEST(Denoiser, KeepsMovingTextureThatIsNoStrongerThanTheNoise) {
  const Scene weave = [](double x, double y, int time) {
    std::minstd_rand random(static_cast<unsigned>((x + 2 * time) * 7919 + y * y * 104729 + 1));
    random.discard(static_cast<unsigned>(x + 2 * time) % 7 + 2);
    return soft(x + 2 * time, y) + (static_cast<int>(random() % 17) - 8) / 255.0;
  };
  const NoisyClip clip(kGrey, weave, steady(5), 9);
  EXPECT_LT(clip.error(clip.clean().frames), 3.5);
}

TEST(Denoiser, MeasuresEachSceneAfreshAndShowsNothingOfTheOther) {
  const NoisyClip clip(
      kGrey,
      [](double x, double y, int time) {
        return time < 6 ? soft(x + time, y) : 1 - soft(y + 90, x);
      },
      [](double /*level*/, int time) { return time < 6 ? 7 : 0; }, 12);
  const std::vector<Bytes> got = clip.clean().frames;
  EXPECT_LT(clip.error(got, 0, [](int, int, int time) { return time == 5; }), 3.5);
  EXPECT_EQ(clip.error(got, 0, [](int, int, int time) { return time >= 6; }), 0);
}

TEST(Denoiser, CleansANoisyBlackScreenAndPassesSnow) {
  const auto plain = [](double level) { return [=](double, double, int) { return level; }; };
  const NoisyClip black(kGrey, plain(16 / 255.0), steady(4), 6);
  EXPECT_LT(black.error(black.clean().frames), 1.5);
  const NoisyClip snow(kGrey, plain(0.5), steady(60), 6);
  EXPECT_TRUE(same_frames(snow.clean().frames, snow.frames()));
}

TEST(Denoiser, FollowsNoiseThatDependsOnBrightness) {
  const NoisyClip clip(
      {{192, 96, ColourModel::grey}},
      [](double x, double y, int time) { return (x < 96 ? 0.08 : 0.7) + 0.2 * soft(x + time, y); },
      [](double level, int /*time*/) { return level < 0.5 ? 8 : 3; }, 6);
  const std::vector<Bytes> got = clip.clean().frames;
  EXPECT_LT(clip.error(got, 0, [](int x, int, int) { return x < 96; }), 8 / 2.0);
  EXPECT_LT(clip.error(got, 0, [](int x, int, int) { return x >= 96; }), 3 / 2.0);
}

TEST(Denoiser, KeepsASmallFastThingAndLeavesNoTrail) {
  const auto is_ball = [](double x, double y, int time) {
    return std::hypot(x - 13 * time - 10, y - 30) < 2.5;
  };
  const NoisyClip clip(
      kGrey, [&](double x, double y, int time) { return is_ball(x, y, time) ? 0.6 : 0.4; },
      steady(5), 9);
  const std::vector<Bytes> got = clip.clean().frames;
  // Its contrast is 51.
  EXPECT_LT(clip.error(got, 0, is_ball), 10);
  EXPECT_LT(clip.error(got, 0, [&](int x, int y, int time) { return is_ball(x, y, time - 1); }), 2);
}

TEST(Denoiser, KeepsTheFieldsOfInterlacedVideoApart) {
  VideoFormat video = kGrey;
  video.scan = Scan::top_first;
  // The combing is only as strong as the noise.
  const NoisyClip clip(
      video, [](double x, double y, int time) { return 0.4 + 0.1 * soft(x + 9 * time, 0.2 * y); },
      steady(5), 5);
  EXPECT_LT(clip.error(clip.clean().frames), 2.2);
}

TEST(Denoiser, KeepsAShareOfTheNoiseAtLessThanFullStrength) {
  const NoisyClip clip(kGrey, drift(1, 0), steady(6), 5);
  EXPECT_TRUE(same_frames(clip.clean(0).frames, clip.frames()));
  const double half = (clip.error(clip.frames()) + clip.error(clip.clean().frames)) / 2;
  EXPECT_NEAR(clip.error(clip.clean(0.5).frames), half, 0.6);
  const NoisyClip faint(kGrey, drift(1, 0), steady(0.8), 5);
  EXPECT_GT(faint.clean(4).tally.cleaned, faint.clean().tally.cleaned);
}

TEST(Denoiser, IsTheSameAtEveryBatchSizeAndLegalOrderOfCommands) {
  for (uint32_t seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    const VideoFormat video{.layout = {32, 32 + 32 * static_cast<int>(seed % 2), ColourModel::grey},
                            .scan = seed % 2 == 0 ? Scan::progressive : Scan::top_first};
    const NoisyClip clip(video, drift(1.3, 0.4), steady(5), seed == 0 ? 40 : pick(random, 6, 15));
    const Buffering buffering{pick(random, 1, 5), pick(random, 1, 3)};
    const Cleaned whole = clip.clean();
    EXPECT_EQ(whole.tally.cleaned, whole.tally.pictures);
    EXPECT_TRUE(same_frames(
        clip.clean(*make_chaos_device({.seed = seed, .backend = Backend::cpu}), 1, buffering)
            .frames,
        whole.frames))
        << seed;
  }
}

}  // namespace denoising
}  // namespace headrace::test
