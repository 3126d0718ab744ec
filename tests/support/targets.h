#pragma once

// The places where a test can run. HEADRACE_TEST_BACKENDS, a list of names, narrows them and makes
// each one named a requirement.

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "backend/device.h"

namespace headrace::test {

struct Target {
  std::string name;
  Backend backend = Backend::cpu;
  int index = 0;
  int64_t simd = 0;  // a Highway target, or 0 for the best
};

inline void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

std::vector<Target> every_device();
// With the CPU once for each instruction set that it has.
std::vector<Target> every_device_and_simd_target();

// HEADRACE_TEST_SMALL: for tools that run kernels hundreds of times slower.
bool wants_small_cases();
// HEADRACE_TEST_CHIP, or 90: what NVRTC is to compile for where there is no GPU.
int chip_for_nvrtc();

class DeviceTest : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;
  void TearDown() override;

  Device& device() { return *device_; }

 private:
  std::unique_ptr<Device> device_;
};

}  // namespace headrace::test
