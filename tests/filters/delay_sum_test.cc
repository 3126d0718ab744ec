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

INSTANTIATE_TEST_SUITE_P(, DelaySumKernel, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace headrace::test
