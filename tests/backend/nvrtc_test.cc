#include <gmock/gmock.h>

#include "backend/cuda/cuda_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

TEST(Nvrtc, GivesPtxForAChipThatIsNewerThanItself) {
  if (!can_compile_for_cuda()) GTEST_SKIP() << "needs NVRTC";
  const std::string_view source = R"(extern "C" __global__ void clear(int* at) { *at = 0; })";
  EXPECT_THAT(compile_for_cuda(source, chip_for_nvrtc()), testing::StartsWith("\177ELF"));
  EXPECT_THAT(compile_for_cuda(source, 990), testing::HasSubstr(".entry clear"));
}

}  // namespace
}  // namespace headrace::test
