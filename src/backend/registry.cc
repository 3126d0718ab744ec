#include "backend/registry.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/cpu_device.h"
#include "backend/cuda/cuda_device.h"
#include "backend/opencl/opencl_device.h"
#include "base/error.h"

namespace headrace {
namespace {

std::unique_ptr<Device> open(const DeviceInfo& info, int threads) {
  switch (info.backend) {
    case Backend::cuda: return open_cuda_device(info);
    case Backend::opencl: return open_opencl_device(info);
    case Backend::cpu: break;
  }
  return open_cpu_device(threads);
}

std::unique_ptr<Device> open_named(Backend backend, int index, int threads) {
  const BackendSurvey found = survey(backend);
  if (found.devices.empty()) {
    throw Error("the {} back end is unavailable: {}", backend_name(backend), found.why_unavailable);
  }
  if (static_cast<size_t>(index) >= found.devices.size()) {
    throw Error("the {} back end has no device {}; `headrace devices` lists them",
                backend_name(backend), index);
  }
  return open(found.devices[index], threads);
}

}  // namespace

// The constants are from `headrace bench`; docs/bench.md has the figures.
bool gpu_pays(const JobCost& cost, int threads) {
  constexpr double kThreadScaling = 0.8;
  constexpr double kCpuLaunchSeconds = 8e-6;
  constexpr double kGpuStartSeconds = 0.5;  // with pinning the pools
  constexpr double kGpuLaunchSeconds = 7e-6;
  constexpr double kBusBytesPerSecond = 25e9;
  constexpr double kCoresInAGpu = 100;
  const double shared =
      cost.core_seconds / std::pow(threads, kThreadScaling) + cost.launches * kCpuLaunchSeconds;
  const double gpu =
      std::max({cost.launches * kGpuLaunchSeconds, cost.bus_bytes / kBusBytesPerSecond,
                cost.core_seconds / kCoresInAGpu});
  return kGpuStartSeconds + gpu < std::min(cost.core_seconds, shared);
}

std::string_view backend_name(Backend backend) {
  switch (backend) {
    case Backend::cuda: return "cuda";
    case Backend::opencl: return "opencl";
    case Backend::cpu: break;
  }
  return "cpu";
}

BackendSurvey survey(Backend backend) {
  try {
    switch (backend) {
      case Backend::cuda: return {list_cuda_devices(), ""};
      case Backend::opencl: return {list_opencl_devices(), ""};
      case Backend::cpu: break;
    }
    return {{describe_cpu()}, ""};
  } catch (const Error& error) {
    return {{}, error.what()};
  }
}

OpenedDevice open_device(const DeviceRequest& request) {
  if (request.backend) {
    return {open_named(*request.backend, request.index.value_or(0), request.threads), ""};
  }
  if (!request.index && request.cost && !gpu_pays(*request.cost, usable_threads(request.threads))) {
    return {open_cpu_device(request.threads),
            "no GPU was looked for, as none would pay on a job this short or small"};
  }
  std::string reason = "no GPU was found";
  for (const Backend backend : {Backend::cuda, Backend::opencl}) {
    const std::vector<DeviceInfo> devices = survey(backend).devices;
    if (devices.empty() || !devices.front().is_gpu) continue;
    if (request.index) return {open_named(backend, *request.index, request.threads), ""};
    if (request.needs_float64 && !devices.front().has_float64) {
      reason = "the GPU has no float64";
      continue;
    }
    if (request.memory_bytes > static_cast<double>(devices.front().memory_bytes)) {
      reason = "the GPU has too little memory";
      continue;
    }
    if (request.compiles_kernels && backend == Backend::cuda && !can_compile_for_cuda()) {
      reason = "CUDA's run-time compiler, NVRTC, is not installed";
      continue;
    }
    try {
      return {open(devices.front(), request.threads), "a GPU is fastest for a job this long"};
    } catch (const Error& error) {
      reason = error.what();
    }
  }
  return {open_named(Backend::cpu, request.index.value_or(0), request.threads), reason};
}

}  // namespace headrace
