#include "reference/beam.h"

#include "filters/beam/mapping/time_map.h"
#include "filters/beam/steering/mvdr_beams.h"
#include "support/array_stream.h"
#include "support/chaos_device.h"
#include "support/guarded_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using beam::SpectralMethod;

// No count is a whole number of tiles or vectors.
beam::Survey odd_survey(int microphones = 11) {
  const bool is_small = wants_small_cases();
  beam::Survey survey{.shape = {is_small ? 3 : 7, 5}, .rate = 4000};
  for (int m = 0; m < (is_small ? 3 : microphones); ++m)
    survey.microphones.places.push_back(direction_of(137.5 * m, 9.0 * m) * (0.05 + 0.02 * m));
  for (size_t i = 0; i < survey.shape.samples(); ++i)
    survey.targets.push_back(
        {direction_of(47.0 * static_cast<double>(i), 20.0 + static_cast<double>(i)) * 0.6});
  return survey;
}

// The same noise in every channel, and some of each one's own.
std::vector<Values> shared_noise(size_t length, const beam::Survey& survey) {
  std::mt19937 random(length);
  std::vector<Values> sound(length, Values(survey.microphones.places.size()));
  for (Values& row : sound) {
    const int shared = pick(random, -900, 900);
    for (double& value : row) value = (shared + pick(random, -200, 200)) / 1024.0;
  }
  return sound;
}

std::vector<Values> run_on_sound(Device& device, Operator& step, const std::vector<Values>& sound) {
  const Plane channels{static_cast<int>(sound.front().size()), 1};
  return run_on_arrays(*with_guard_bands(device), {&step},
                       {FrameKind::sample, SampleType::f32, {channels}, {4000, 1}}, sound);
}

void expect_map(const Values& got, const Values& wanted, double share_of_peak) {
  ASSERT_EQ(got.size(), wanted.size());
  const double tolerance = share_of_peak * std::ranges::max(wanted);
  for (size_t i = 0; i < got.size(); ++i)
    ASSERT_NEAR(got[i], wanted[i], tolerance) << "point " << i;
}

using BeamKernels = DeviceTest;

TEST_P(BeamKernels, MapInTime) {
  const beam::Survey survey = odd_survey();
  const auto sound = shared_noise(wants_small_cases() ? 70 : 1100, survey);
  for (const bool removes_diagonal : {false, true}) {
    beam::TimeMap map(survey, beam::Steering::true_level, removes_diagonal);
    expect_map(run_on_sound(device(), map, sound).at(0),
               reference::time_map(sound, survey, removes_diagonal), 1e-5);
  }
}

TEST_P(BeamKernels, MapEachWindowInFrequency) {
  const int block = wants_small_cases() ? 16 : 128;
  beam::Survey survey = odd_survey();
  survey.window = 3 * block + 5;
  const auto sound = shared_noise(5 * block + 9, survey);
  const auto middle = sound.begin() + *survey.window;
  for (const SpectralMethod method :
       {SpectralMethod::conventional, SpectralMethod::mvdr, SpectralMethod::music,
        SpectralMethod::clean_sc, SpectralMethod::srp_phat}) {
    SCOPED_TRACE(static_cast<int>(method));
    const beam::SpectralOptions options{.method = method,
                                        .removes_diagonal = method != SpectralMethod::clean_sc,
                                        .block = block,
                                        .hop = block / 2,
                                        .taper = beam::Taper::rectangular,
                                        .bins = {2, block / 4 + 1},
                                        .loading = 0.05,
                                        .iterations = 3};
    beam::SpectralMap map(survey, options);
    const auto got = run_on_sound(device(), map, sound);
    ASSERT_EQ(got.size(), 2);
    expect_map(got[0], reference::spectral_map({sound.begin(), middle}, survey, options), 2e-4);
    expect_map(got[1], reference::spectral_map({middle, sound.end()}, survey, options), 2e-4);
  }
}

// Some vectors then lie within a block and some across two, and a last pass has one or two stages.
TEST_P(BeamKernels, TransformMoreChannelsThanAVectorHolds) {
  const beam::Survey survey = odd_survey(19);
  for (const int block : {32, 64}) {
    const auto sound = shared_noise(2 * block + 3, survey);
    const beam::SpectralOptions options{
        .block = block, .hop = block / 2, .taper = beam::Taper::rectangular, .bins = {1, 15}};
    beam::SpectralMap map(survey, options);
    expect_map(run_on_sound(device(), map, sound).at(0),
               reference::spectral_map(sound, survey, options), 2e-4);
  }
}

TEST_P(BeamKernels, MusicMapsSeveralSources) {
  const beam::Survey survey = odd_survey();
  const size_t microphones = survey.microphones.places.size();
  for (size_t sources = 2; sources <= 3 && sources < microphones; ++sources) {
    // Each source has channels of its own, and half the amplitude of the one before.
    std::mt19937 random(sources);
    std::vector<Values> sound(wants_small_cases() ? 160 : 640, Values(microphones));
    for (Values& row : sound) {
      for (size_t m = 0; m < microphones; ++m)
        row[m] = m < sources ? pick(random, -900, 900) / static_cast<double>(1024 << m)
                             : row[m - sources];
    }
    const beam::SpectralOptions options{.method = SpectralMethod::music,
                                        .block = 16,
                                        .hop = 16,
                                        .taper = beam::Taper::rectangular,
                                        .bins = {1, 5},
                                        .sources = static_cast<int>(sources),
                                        .min_divisor = 0.01};
    beam::SpectralMap map(survey, options);
    expect_map(run_on_sound(device(), map, sound).at(0),
               reference::spectral_map(sound, survey, options), 2e-4);
  }
}

TEST_P(BeamKernels, GiveEachBandWhatItGivesAlone) {
  const beam::Survey survey = odd_survey();
  const auto sound = shared_noise(wants_small_cases() ? 48 : 400, survey);
  for (const SpectralMethod method : {SpectralMethod::music, SpectralMethod::functional}) {
    beam::SpectralOptions options{
        .method = method, .block = 32, .hop = 16, .bands = {{1, 4}, {2, 1}, {9, 2}}};
    beam::SpectralMap together(survey, options);
    const Values got = run_on_sound(device(), together, sound).at(0);
    Values wanted;
    for (const beam::Bins band : std::exchange(options.bands, {})) {
      options.bins = band;
      beam::SpectralMap alone(survey, options);
      const Values map = run_on_sound(device(), alone, sound).at(0);
      wanted.insert(wanted.end(), map.begin(), map.end());
    }
    expect_map(got, wanted, 1e-5);
    if (wants_small_cases()) break;
  }
}

TEST_P(BeamKernels, DeconvolveAndMapByEigenvectors) {
  const beam::Survey survey = odd_survey();
  const int block = wants_small_cases() ? 16 : 128;
  const auto sound = shared_noise((wants_small_cases() ? 3 : 12) * block, survey);
  for (const SpectralMethod method :
       {SpectralMethod::damas, SpectralMethod::orthogonal, SpectralMethod::functional}) {
    SCOPED_TRACE(static_cast<int>(method));
    const beam::SpectralOptions options{.method = method,
                                        .block = block,
                                        .hop = block / 2,
                                        .taper = beam::Taper::rectangular,
                                        .bins = {2, wants_small_cases() ? 2 : 33},
                                        .sources = wants_small_cases() ? 2 : 5,
                                        .iterations = 3,
                                        .exponent = 6};
    beam::SpectralMap map(survey, options);
    expect_map(run_on_sound(device(), map, sound).at(0),
               reference::spectral_map(sound, survey, options), 2e-4);
  }
}

TEST_P(BeamKernels, DamasConverges) {
  beam::Survey survey = odd_survey();
  // Fewer microphones take more rounds.
  for (int m = 0; wants_small_cases() && m < 6; ++m)
    survey.microphones.places.push_back(direction_of(60.0 * m, 0) * 0.08);
  const auto sound = shared_noise(wants_small_cases() ? 48 : 400, survey);
  const beam::SpectralOptions options{.method = SpectralMethod::damas,
                                      .block = 16,
                                      .hop = 16,
                                      .taper = beam::Taper::rectangular,
                                      .bins = {2, 1}};
  beam::SpectralMap map(survey, options);
  const Values sources = run_on_sound(device(), map, sound).at(0);
  const double tolerance = 1e-4 * std::ranges::max(sources);
  ASSERT_GT(tolerance, 0);
  const Values gains = reference::damas_gains(sound, survey, options, sources);
  for (size_t i = 0; i < sources.size(); ++i) {
    EXPECT_GE(sources[i], 0) << "point " << i;
    EXPECT_LT(sources[i] > 0 ? std::abs(gains[i]) : gains[i], tolerance) << "point " << i;
  }
}

TEST_P(BeamKernels, LeaveOutADeadMicrophone) {
  const int block = wants_small_cases() ? 16 : 128;
  beam::Survey working = odd_survey();
  std::vector<Values> sound = shared_noise(5 * block + 9, working);
  beam::Survey all = working;
  all.microphones.places.insert(all.microphones.places.begin() + 1, {0.02, -0.07, 0});
  std::vector<Values> with_dead = sound;
  for (Values& row : with_dead) row.insert(row.begin() + 1, 0.25);

  beam::TimeMap in_time(all, beam::Steering::true_level, true);
  expect_map(run_on_sound(device(), in_time, with_dead).at(0),
             reference::time_map(sound, working, true), 1e-5);
  const beam::SpectralOptions options{.method = SpectralMethod::mvdr,
                                      .block = block,
                                      .hop = block / 2,
                                      .taper = beam::Taper::rectangular,
                                      .bins = {1, block / 4},
                                      .loading = 0.05};
  beam::SpectralMap in_frequency(all, options);
  expect_map(run_on_sound(device(), in_frequency, with_dead).at(0),
             reference::spectral_map(sound, working, options), 2e-4);
}

// All microphones hear a sound from straight above at once, so it must come out as it went in.
TEST_P(BeamKernels, MvdrPassesItsTargetUnchanged) {
  const beam::Microphones microphones{{{0.1, 0, 0}, {-0.05, 0.08, 0}, {0, -0.1, 0}}};
  auto sound = shared_noise(wants_small_cases() ? 83 : 1500, {microphones});
  for (Values& row : sound) row.assign(row.size(), double{row.front()});
  beam::MvdrBeams beams(microphones, {{{1, 0, 0}, true}, {{0, 0, 1}, true}}, 4000,
                        {.block = wants_small_cases() ? 16 : 128});
  const auto got = run_on_sound(device(), beams, sound);
  ASSERT_EQ(got.size(), sound.size());
  for (size_t n = 0; n < got.size(); ++n)
    ASSERT_NEAR(got[n][1], sound[n][0], 1e-5) << "sample " << n;
}

INSTANTIATE_TEST_SUITE_P(, BeamKernels, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

TEST(BeamOperators, GiveTheSameOnADeviceThatReordersAndPoisons) {
  beam::Survey survey = odd_survey();
  survey.window = 500;
  const auto sound = shared_noise(1700, survey);
  beam::TimeMap in_time(survey, beam::Steering::classic, true);
  beam::SpectralMap in_frequency(
      survey, {.method = SpectralMethod::clean_sc, .block = 64, .hop = 16, .bins = {3, 9}});
  beam::SpectralMap damas(
      survey, {.method = SpectralMethod::damas, .block = 64, .hop = 32, .bands = {{3, 2}, {9, 1}}});
  beam::SpectralMap orthogonal(
      survey, {.method = SpectralMethod::orthogonal, .block = 64, .hop = 32, .bins = {3, 2}});
  beam::MvdrBeams beams(survey.microphones, {survey.targets[0]}, survey.rate, {});
  for (Operator* step :
       std::initializer_list<Operator*>{&in_time, &in_frequency, &damas, &orthogonal, &beams}) {
    const auto first = run_on_sound(*make_chaos_device({.seed = 1}), *step, sound);
    EXPECT_NE(std::ranges::max(first.back()), 0);
    EXPECT_EQ(run_on_sound(*make_chaos_device({.seed = 2}), *step, sound), first);
  }
}

}  // namespace
}  // namespace headrace::test
