#include "filters/beam/steering/delay_sum.h"

#include "support/array_stream.h"
#include "support/guarded_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using DelaySumKernel = DeviceTest;

// The reference is exact: a delayed tone is the same tone at another phase.
TEST_P(DelaySumKernel, DelaysTonesUpToItsStatedFrequency) {
  constexpr std::array kCyclesPerSample{0.01, 0.23, 0.42};
  const auto tone = [&](int input, double time) {
    return std::sin(2 * std::numbers::pi * kCyclesPerSample.at(input) * time + input);
  };
  const beam::Mix mix{{{0, 0.0203, 0.5}, {1, -0.00775, -0.5}}, {{2, 0.0005, 1}}, {{1, 0.003, 1}}};
  std::vector<Values> samples(wants_small_cases() ? 110 : 1000);
  for (size_t n = 0; n < samples.size(); ++n) {
    for (int input = 0; input < 3; ++input)
      samples[n].push_back(tone(input, static_cast<double>(n)));
  }
  const std::unique_ptr<Device> guarded = with_guard_bands(device());
  beam::DelaySum sums(mix, 1000);
  EXPECT_EQ(sums.latency_samples(), 20 + 16);
  const auto got = run_on_arrays(
      *guarded, {&sums}, {FrameKind::sample, SampleType::f32, {{3, 1}}, {1000, 1}}, samples);
  ASSERT_EQ(got.size(), samples.size());
  for (size_t n = 40; n + 40 < got.size(); ++n) {
    for (size_t output = 0; output < mix.size(); ++output) {
      double wanted = 0;
      for (const beam::Term& term : mix[output])
        wanted += term.gain * tone(term.input, static_cast<double>(n) + 1000 * term.lead_seconds);
      ASSERT_NEAR(got[n][output], wanted, 1e-3) << "sample " << n << " of output " << output;
    }
  }
}

TEST_P(DelaySumKernel, FadesToOtherDelaysAtTheirSampleAndOneFadeAtATime) {
  constexpr double kRate = 1000;
  constexpr int kFade = 20;
  const auto with_gain = [](double gain) { return beam::DelaySum({{{0, 0, gain}}}, kRate, 0.01); };
  beam::DelaySum sum = with_gain(5);
  sum.fade_to(with_gain(1), 0);
  sum.fade_to(with_gain(3), 290);
  // Both wait for that fade, and the later one wins.
  sum.fade_to(with_gain(9), 295);
  sum.fade_to(with_gain(2), 300);
  const std::unique_ptr<Device> guarded = with_guard_bands(device());
  const auto got =
      run_on_arrays(*guarded, {&sum}, make_sound_format(1, kRate), std::vector(350, Values{1}));
  ASSERT_EQ(got.size(), 350);
  for (int n = 0; n < 350; ++n) {
    const auto done = [n](int first) {
      const double share = std::clamp(1.0 * (n - first) / kFade, 0.0, 1.0);
      return share * share * (3 - 2 * share);
    };
    ASSERT_NEAR(got[n][0], 1 + 2 * done(290) - done(290 + kFade), 1e-5) << "sample " << n;
  }
}

INSTANTIATE_TEST_SUITE_P(, DelaySumKernel, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace headrace::test
