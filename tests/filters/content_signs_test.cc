#include <gtest/gtest.h>

#include "filters/deinterlace/content/plain_signs.h"

namespace headrace::test {
namespace {

using namespace deinterlace;

constexpr int kBlocks = 690;

// From a reader that leans to a whole frame, and gives an overlay those log odds.
Likelihoods heeded(const Evidence& evidence, int mixed, Scan scan) {
  Likelihoods seen{.mixed = {mixed, mixed}, .changed = 9 * kBit, .moving = 9 * kBit};
  seen.costs.fill(2 * kBit);
  seen.costs[kNewFrame] = 0;
  heed_plain_signs(seen, evidence, evidence, kBlocks, scan);
  return seen;
}

Evidence noisy() {
  Evidence evidence{};
  evidence.features[kNoise] = evidence.features[kNoise + 1] = 74 * kBlocks;
  return evidence;
}

TEST(PlainSigns, OneBlockThatZigzagsInEveryWeaveIsAnOverlayEvenInNoise) {
  Evidence evidence = noisy();
  evidence.signs[int{kToothed} + kWeaveTopFirst] =
      evidence.signs[int{kToothed} + kWeaveBottomFirst] = 200;
  EXPECT_EQ(heeded(evidence, -9 * kBit, Scan::top_first).mixed[0], -9 * kBit);
  evidence.signs[int{kToothed} + kWeaveNow] = 1;
  EXPECT_GT(heeded(evidence, -9 * kBit, Scan::top_first).mixed[0], kBit);
  // So much noise is jitter.
  evidence.features[kNoise] = 90 * kBlocks;
  EXPECT_EQ(heeded(evidence, -9 * kBit, Scan::top_first).mixed[0], -9 * kBit);
}

// As in small print that scrolls.
TEST(PlainSigns, CleanBlocksCountInNoiseOnlyWhereTheFlagsAgree) {
  Evidence evidence = noisy();
  evidence.signs[int{kClean} + kWeaveBefore] = evidence.signs[int{kClean} + kWeaveNow] = 100;
  EXPECT_EQ(heeded(evidence, kBit, Scan::top_first).mixed[0], kBit);
  EXPECT_LT(heeded(evidence, kBit, Scan::progressive).mixed[0], -kBit);
}

}  // namespace
}  // namespace headrace::test
