#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

#include "backend/cpu/cpu_device.h"
#include "filters/smoke/simulation.h"
#include "support/chaos_device.h"
#include "support/guarded_device.h"
#include "support/memory_stream.h"
#include "support/targets.h"

namespace headrace::test {
namespace smoking {

using namespace smoke;
using smoke::Options;
using smoke::Scene;
using std::numbers::pi;

Scene scene_named(const std::string& name, Size size) {
  const auto scenes = built_in_scenes(axes_of(size));
  return std::ranges::find(scenes, name, &std::pair<std::string, Scene>::first)->second;
}

// Every force, both kinds of obstacle, and a pocket of fluid that they shut off.
Scene busy_scene() {
  return {.time_step = 0.03,
          .viscosity = 0.02,
          .weight = 0.3,
          .confinement = 4,
          .fading = 0.1,
          .cooling = 0.5,
          .has_sticky_walls = true,
          .lid_speed = 0.4,
          .swirl = 0.3,
          .emitters = {{.body = {{0.4, 0.2, 0.5}, 0.2}, .heat = 30, .velocity = {{0.5, 1, -0.3}}},
                       {.body = {{0, 1, 1}, 0, {{0.3, 0.3, 0.8}}}, .until = 0.04}},
          .obstacles = {{{0.45, 0.6, 0.4}, 0.15}, {{0.85, 0.5, 0.5}, 0, {{0.05, 2, 2}}}}};
}

struct Flow {
  std::vector<Bytes> frames;
  Record record;

  std::vector<float> values(size_t frame) const {
    std::vector<float> values(frames.at(frame).size() / sizeof(float));
    std::memcpy(values.data(), frames[frame].data(), frames[frame].size());
    return values;
  }
  std::vector<float> last() const { return values(frames.size() - 1); }
};

Flow simulate(const Options& options, int steps, Device& device, Buffering buffering = {}) {
  MemorySource source({{.frames = std::vector<Bytes>(steps)}}, 1);
  Simulation simulation(options);
  MemorySink sink;
  run_pipeline({&source, {&simulation}, {&sink}, buffering}, device);
  return {sink.frames, simulation.record()};
}

Flow simulate(const Options& options, int steps) {
  return simulate(options, steps, *open_cpu_device(1));
}

std::vector<float> last_field(Options options, Quantity quantity, int steps) {
  options.quantity = quantity;
  options.every = steps;
  return simulate(options, steps).last();
}

double norm(const std::vector<float>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

using SmokeKernels = DeviceTest;

TEST_P(SmokeKernels, GiveTheSameNumbersAndPicturesEverywhere) {
  const std::vector<Size> sizes =
      wants_small_cases() ? std::vector<Size>{{5, 4, 3}}
                          : std::vector<Size>{{37, 22, 1}, {19, 13, 10}, {2, 2, 1},    {2, 9, 2},
                                              {63, 3, 1},  {15, 40, 3},  {260, 131, 1}};
  const int steps = wants_small_cases() ? 1 : 3;
  for (const Size size : sizes) {
    SCOPED_TRACE(size_text(size));
    Options options{size, busy_scene(), 1e-3, steps, Quantity::velocity};
    if (size[0] > 100) options.scene.viscosity = 1e-4;
    if (!wants_small_cases()) {
      const Flow run = simulate(options, steps, *with_guard_bands(device()));
      EXPECT_EQ(run.last(), simulate(options, steps).last());
      // The first target to run sets what the others must give.
      static std::map<Size, std::vector<float>> first_results;
      EXPECT_EQ(run.last(), first_results.try_emplace(size, run.last()).first->second);
    }
    options.picture = size[0] > 16 && size[0] < 40 ? PictureLayout{45, 27, ColourModel::rgb}
                                                   : PictureLayout{10, 6, ColourModel::yuv, 1, 1};
    EXPECT_TRUE(same_frames(simulate(options, steps, *with_guard_bands(device())).frames,
                            simulate(options, steps).frames));
  }
}

INSTANTIATE_TEST_SUITE_P(, SmokeKernels, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

// Worked out from the velocities that a user gets, in cells.
std::vector<float> divergence_after(const Options& options, int steps) {
  const Size size = options.size;
  std::vector<float> divergence(static_cast<size_t>(cells_in(size)));
  for (int axis = 0; axis < axes_of(size); ++axis) {
    const auto faces =
        last_field(options, std::array{Quantity::u, Quantity::v, Quantity::w}[axis], steps);
    Size sides = size;
    ++sides[axis];
    const int step = std::array{1, sides[0], sides[0] * sides[1]}[axis];
    for (int i = 0; i < std::ssize(divergence); ++i) {
      const int row = i / size[0];
      const int at = i % size[0] + sides[0] * (row % size[1] + sides[1] * (row / size[1]));
      divergence[i] += faces[at + step] - faces[at];
    }
  }
  return divergence;
}

TEST(Smoke, LeavesLessDivergenceThanTheToleranceInFewIterationsAtAnySize) {
  for (const Size size : {Size{65, 47, 1}, {129, 17, 1}, {21, 33, 17}, {40, 30, 3}}) {
    SCOPED_TRACE(size_text(size));
    // A block moves at 1 for a step, so its two ends, a cell of divergence 1 each, are the load.
    const Scene jet{
        .buoyancy = 0,
        .emitters = {{.body = {{0.3, 0.3, 0.5}, 0, {{0.2, 0.2, 2}}}, .velocity = {{1, 0, 0}}}},
        .obstacles = busy_scene().obstacles};
    const double load = std::sqrt(2 * 0.2 * size[1] * size[2]);
    for (const double tolerance : {1e-2, 1e-4, 1e-6})
      EXPECT_LT(norm(divergence_after({size, jet, tolerance}, 1)), tolerance * load) << tolerance;

    const Options options{size, busy_scene()};
    const Record record = simulate(options, 10).record;
    EXPECT_LE(record.worst_residual, 1e-4);
    EXPECT_LT(record.iterations, 10 * 12);
  }
}

TEST(Smoke, TaylorGreenVorticesLoseEnergyAtTheExactRateAndHaveTheExactPressure) {
  constexpr int kSide = 64;
  constexpr int kSteps = 100;
  Options options{
      {kSide, kSide, 1}, scene_named("taylor-green", {}), 1e-4, kSteps / 2, Quantity::velocity};
  const Flow run = simulate(options, kSteps);
  const double time = kSteps * options.scene.time_step;
  const double rate = 2 * std::log(norm(run.values(0)) / norm(run.values(1))) / (time / 2);
  const double exact = 16 * pi * pi * options.scene.viscosity;
  EXPECT_NEAR(rate, exact, 0.02 * exact);

  const std::vector<float> pressure = last_field(options, Quantity::pressure, kSteps);
  const double drop = pressure[0] - pressure[kSide / 4 * kSide + kSide / 4];
  EXPECT_NEAR(drop, std::exp(-exact * time), 0.02);
}

// Between the values of a field whose rows are `columns` long.
double value_at(const std::vector<float>& field, int columns, double x, double y) {
  const int at = static_cast<int>(y) * columns + static_cast<int>(x);
  const auto along = [&](int i) {
    return std::lerp<double>(field[i], field[i + 1], x - std::floor(x));
  };
  return std::lerp(along(at), along(at + columns), y - std::floor(y));
}

TEST(Smoke, TheCavityAtAReynoldsNumberOf100HasGhiasSpeeds) {
  constexpr int kSide = 48;
  const std::vector<float> velocity =
      last_field({{kSide, kSide, 1}, scene_named("cavity", {})}, Quantity::velocity, 1300);
  const auto speed_at = [&](int axis, double x, double y) {
    return value_at(velocity, kSide, x * kSide - 0.5, (axis + y) * kSide - 0.5);
  };
  EXPECT_NEAR(speed_at(0, 0.5, 0.4531), -0.21090, 0.02 * 0.21090);
  EXPECT_NEAR(speed_at(1, 0.8047, 0.5), -0.24533, 0.02 * 0.24533);
}

TEST(Smoke, ComesToRestWhereViscosityCrossesManyCellsInAStep) {
  for (const double viscosity : {0.06, 0.1, 0.25, 1.0}) {
    Options options{{24, 24, 1}, scene_named("cavity", {}), 1e-4, 100, Quantity::pressure};
    options.scene.viscosity = viscosity;
    options.scene.time_step = 0.04;
    const Flow flow = simulate(options, 200);
    EXPECT_NEAR(norm(flow.values(1)) / norm(flow.values(0)), 1, 0.01) << viscosity;
  }
}

TEST(Smoke, HalvingTheCellsAndTheStepQuartersTheErrorOfAdvection) {
  // Without viscosity these vortices stand still for ever.
  const auto error_at = [](int side) {
    const Options options{{side, side, 1}, {.time_step = 0.5 / side, .swirl = 1}, 1e-6};
    std::vector<float> u = last_field(options, Quantity::u, side / 2);
    for (int y = 0, i = 0; y < side; ++y) {
      for (int x = 0; x <= side; ++x)
        u[i++] -= std::sin(2 * pi * x / side) * std::cos(2 * pi * (y + 0.5) / side);
    }
    return norm(u) / side;
  };
  EXPECT_GT(error_at(32) / error_at(64), 3.5);
}

TEST(Smoke, HotSmokeRisesColdSmokeSinksAndNoneEntersOrCrossesAnObstacle) {
  const Size size{24, 40, 1};
  const auto rows_with = [&](double heat) {
    const Scene scene{.time_step = 0.03,
                      .emitters = {{.body = {{0.5, 0.5, 0.5}, 0.1}, .heat = heat}},
                      .obstacles = {{{0.5, 0.8, 0.5}, 0, {{2, 0.1, 2}}}}};
    const std::vector<float> density = last_field({size, scene}, Quantity::density, 60);
    EXPECT_GE(std::ranges::min(density), 0);
    std::vector<double> rows(size[1]);
    for (size_t i = 0; i < density.size(); ++i) rows[i / size[0]] += density[i];
    return rows;
  };
  const std::vector<double> hot = rows_with(5);
  EXPECT_GT(hot[29], 1);
  EXPECT_EQ(std::accumulate(hot.begin() + 30, hot.end(), 0.0), 0);
  EXPECT_LT(hot[5], hot[29] / 10);
  EXPECT_GT(rows_with(-5)[5], 1);
}

TEST(Smoke, AnEmitterAddsItsRateUntilItsTimeAndSmokeFadesAtItsRate) {
  const Scene scene{
      .time_step = 0.1,
      .buoyancy = 0,
      .fading = 2,
      .emitters = {{.body = {{0.5, 0.5, 0.5}, 9}, .density = 3, .flicker = 0, .until = 0.05}}};
  EXPECT_NEAR(last_field({{4, 4, 4}, scene}, Quantity::density, 6)[21], 0.15 * std::exp(-1), 1e-6);
}

TEST(Smoke, ConfinementKeepsEddiesSpinning) {
  for (const Size size : {Size{24, 24, 1}, {16, 16, 8}}) {
    const auto speed_with = [&](double confinement) {
      return norm(
          last_field({size, {.confinement = confinement, .swirl = 1}}, Quantity::velocity, 10));
    };
    EXPECT_GT(speed_with(2), 1.03 * speed_with(0));
  }
}

TEST(Smoke, IsTheSameAtEveryLegalOrderOfCommands) {
  const Options options{{100, 90, 1}, scene_named("obstacle", {}), 1e-4, 2};
  const Flow expected = simulate(options, 5);
  EXPECT_EQ(expected.frames.size(), 3);
  for (uint32_t seed = 0; seed < 3; ++seed) {
    EXPECT_TRUE(same_frames(simulate(options, 5, *make_chaos_device({seed}), {2, 1}).frames,
                            expected.frames));
  }
}

}  // namespace smoking
}  // namespace headrace::test
