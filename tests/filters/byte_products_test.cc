#include "support/kernel_harness.h"
#include "support/targets.h"

namespace headrace {
extern const GpuModule kByteProductsModule;
}  // namespace headrace

namespace headrace::test {
namespace {

using ByteProducts = DeviceTest;

Bytes bytes_of_words(const std::vector<uint32_t>& words) {
  const auto* first = reinterpret_cast<const uint8_t*>(words.data());
  return {first, first + 4 * words.size()};
}

// As the PTX manual defines it, with `a` unsigned.
template <class Byte>
uint32_t dp4a(uint32_t a, uint32_t b, uint32_t total) {
  for (int shift = 0; shift < 32; shift += 8)
    total += static_cast<uint8_t>(a >> shift) * static_cast<Byte>(b >> shift);
  return total;
}

// On CUDA from sm_61 on, this also compares them with the instruction itself.
TEST_P(ByteProducts, AreTheSameWithAndWithoutTheInstruction) {
  if (GetParam().backend == Backend::cpu) GTEST_SKIP() << "the CPU has other words";
  std::mt19937 random;
  std::vector<uint32_t> cases;
  std::vector<uint32_t> sums;
  const auto add = [&](uint32_t total, uint32_t a, uint32_t b) {
    cases.insert(cases.end(), {total, a, b});
    for (int twice = 0; twice < 2; ++twice)
      sums.insert(sums.end(), {dp4a<uint8_t>(a, b, total), dp4a<int8_t>(a, b, total)});
  };
  for (const uint32_t a : {0U, 0x7F7F7F7FU, 0x80808080U, 0xFFFFFFFFU, 0x01FF807FU}) {
    for (const uint32_t b : {0U, 0x7F7F7F7FU, 0x80808080U, 0xFFFFFFFFU, 0x7F01FF80U}) {
      add(0, a, b);
      add(0xFFFFFFFF, a, b);
    }
  }
  // Totals of either sign, and too small to overflow.
  for (int i = 0; i < 1000; ++i) add(pick(random, -100'000'000, 100'000'000), random(), random());

  const int count = static_cast<int>(cases.size() / 3);
  KernelHarness harness(device(), {&kByteProductsModule, "multiply_bytes", {64, 1}});
  EXPECT_TRUE(harness.gives({bytes_of_words(sums)}, {bytes_of_words(cases)},
                            {static_cast<size_t>(count), 1}, std::as_bytes(std::span(&count, 1))));
}

INSTANTIATE_TEST_SUITE_P(, ByteProducts, testing::ValuesIn(every_device()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace headrace::test
