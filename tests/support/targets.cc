// The denoiser has kernels for this set.
#define HWY_WANT_AVX3_DL

#include "support/targets.h"

#include <fmt/format.h>
#include <hwy/targets.h>

#include <cstdlib>
#include <set>

#include "backend/registry.h"

namespace headrace::test {
namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::vector<Target> every_device() {
  const std::string wanted = setting("HEADRACE_TEST_BACKENDS");
  std::vector<Target> targets;
  for (const Backend backend : kBackends) {
    const bool is_named = wanted.find(backend_name(backend)) != std::string::npos;
    if (!wanted.empty() && !is_named) continue;
    const size_t count = std::max<size_t>(survey(backend).devices.size(), is_named ? 1 : 0);
    for (size_t index = 0; index < count; ++index) {
      targets.push_back(
          {fmt::format("{}{}", backend_name(backend), index), backend, static_cast<int>(index)});
    }
  }
  return targets;
}

std::vector<Target> every_device_and_simd_target() {
  std::vector<Target> targets = every_device();
  if (targets.empty() || targets.back().backend != Backend::cpu) return targets;
  targets.pop_back();
  std::set<int64_t> instruction_sets{HWY_STATIC_TARGET};
  for (const int64_t simd : hwy::SupportedAndGeneratedTargets()) instruction_sets.insert(simd);
  for (const int64_t simd : instruction_sets) {
    targets.push_back({fmt::format("cpu_{}", hwy::TargetName(simd)), Backend::cpu, 0, simd});
  }
  return targets;
}

bool wants_small_cases() { return !setting("HEADRACE_TEST_SMALL").empty(); }

int chip_for_nvrtc() {
  const std::string chip = setting("HEADRACE_TEST_CHIP");
  return chip.empty() ? 90 : std::stoi(chip);
}

void DeviceTest::SetUp() {
  const Target& target = GetParam();
  // Kernels that have no form for a set fall back on the older ones.
  hwy::SetSupportedTargetsForTest(-target.simd);
  const int threads = std::stoi("0" + setting("HEADRACE_TEST_THREADS"));
  device_ = open_device({target.backend, target.index, threads}).device;
}

void DeviceTest::TearDown() { hwy::SetSupportedTargetsForTest(0); }

}  // namespace headrace::test
