#include "filters/beam/following/follower.h"

#include "support/array_stream.h"
#include "support/guarded_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using FollowerKernels = DeviceTest;

constexpr double kTalkRate = 8000;

// Harmonics that come and go, as a function of time so that any delay is exact.
double hummed(double pitch, double time) {
  const double swell = std::max(0.0, std::sin(2 * std::numbers::pi * time * pitch / 90 + pitch));
  double sum = 0;
  for (int k = 1; k * pitch < 3600; ++k)
    sum += std::sin(2 * std::numbers::pi * k * pitch * time + k * k);
  return 0.02 * swell * sum;
}

TEST_P(FollowerKernels, GiveEachOfTwoTalkersAChannel) {
  const beam::Microphones array{
      {{0.03, 0, 0}, {0.01, 0.03, 0}, {-0.03, 0.02, 0}, {-0.02, -0.02, 0}, {0.01, -0.03, 0}}};
  constexpr std::array kPitches{190.0, 277.0};
  constexpr std::array kAzimuths{40.0, 130.0};
  std::vector<Values> sound(wants_small_cases() ? 500 : 12000);
  for (size_t n = 0; n < sound.size(); ++n) {
    for (const Point& place : array.places) {
      double sum = 0;
      for (size_t t = 0; t < 2; ++t) {
        const double lead = place.dot(direction_of(kAzimuths[t], 0)) / array.speed_of_sound;
        sum += hummed(kPitches[t], static_cast<double>(n) / kTalkRate + lead);
      }
      sound[n].push_back(sum);
    }
  }
  std::vector<beam::Talker> found;
  const auto watch = [&](int64_t /*sample*/, std::span<const beam::Talker> talkers) {
    found.assign(talkers.begin(), talkers.end());
  };
  const std::unique_ptr<Device> guarded = with_guard_bands(device());
  beam::Follower follower(array, kTalkRate, {2, 0.04, std::nullopt, watch});
  const auto got = run_on_arrays(*guarded, {&follower}, make_sound_format(5, kTalkRate), sound);
  ASSERT_EQ(got.size(), sound.size());
  ASSERT_GT(found[0].serial, 0);
  if (wants_small_cases()) return;

  ASSERT_GT(found[1].serial, 0);
  for (size_t channel = 0; channel < 2; ++channel) {
    const double azimuth = beam::Bearing{found[channel].direction}.azimuth();
    const size_t talker = azimuth < 85 ? 0 : 1;
    EXPECT_NEAR(azimuth, kAzimuths[talker], 5);
    double wanted = 0;
    double error = 0;
    for (size_t n = 8000; n < 11700; ++n) {
      const double own = hummed(kPitches[talker], static_cast<double>(n) / kTalkRate);
      wanted += own * own;
      error += std::pow(got[n][channel] - own, 2);
    }
    EXPECT_LT(error, 0.1 * wanted) << "channel " << channel;
  }
}

INSTANTIATE_TEST_SUITE_P(, FollowerKernels, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace headrace::test
