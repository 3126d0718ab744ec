#include "backend/registry.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/cpu_device.h"
#include "backend/cuda/cuda_device.h"
#include "backend/opencl/opencl_device.h"
#include "backend/shared_library.h"
#include "base/error.h"

namespace headrace {

extern const GpuModule kEmptyModule;

namespace {

struct BackendEntry {
  std::string_view name;
  std::vector<DeviceInfo> (*list)();
  std::unique_ptr<Device> (*open)(const DeviceInfo& info, const DeviceRequest& request);
};

// In the order of Backend.
constexpr std::array<BackendEntry, kBackends.size()> kEntries{{
    {"cuda", list_cuda_devices,
     [](const DeviceInfo& info, const DeviceRequest&) { return open_cuda_device(info); }},
    {"opencl", list_opencl_devices,
     [](const DeviceInfo& info, const DeviceRequest&) { return open_opencl_device(info); }},
    {"cpu", [] { return std::vector{describe_cpu()}; },
     [](const DeviceInfo&, const DeviceRequest& request) {
       return request.takes_packets ? open_cpu_device_for_packets(request.threads)
                                    : open_cpu_device(request.threads);
     }},
}};

const BackendEntry& entry_of(Backend backend) { return kEntries.at(static_cast<size_t>(backend)); }

std::unique_ptr<Device> open_named(Backend backend, int index, const DeviceRequest& request) {
  const BackendSurvey found = survey(backend);
  if (found.devices.empty()) {
    throw Error("the {} back end is unavailable: {}", backend_name(backend), found.why_unavailable);
  }
  if (static_cast<size_t>(index) >= found.devices.size()) {
    throw Error("the {} back end has no device {}; `headrace devices` lists them",
                backend_name(backend), index);
  }
  return entry_of(backend).open(found.devices[index], request);
}

// Empty if it suits the job.
std::string_view why_unsuited(const DeviceInfo& gpu, const DeviceRequest& request) {
  if (request.needs_float64 && !gpu.has_float64) return "the GPU has no float64";
  if (request.memory_bytes > static_cast<double>(gpu.memory_bytes))
    return "the GPU has too little memory";
  if (request.compiles_kernels && gpu.backend == Backend::cuda && !can_compile_for_cuda())
    return "CUDA's run-time compiler, NVRTC, is not installed";
  return {};
}

// Meets the faults that a job would meet first, while it can still go elsewhere: kernels that do
// not load, and memory that other programs hold.
void try_out(Device& gpu, double memory_bytes) {
  constexpr size_t kBufferBytes = size_t{128}
                                  << 20;  // any OpenCL device allows a buffer this large
  constexpr size_t kMinBuffers = 2;
  gpu.load({&kEmptyModule, "do_nothing"});

  const size_t count = std::max(kMinBuffers, static_cast<size_t>(memory_bytes) / kBufferBytes);
  std::vector<std::unique_ptr<Buffer>> buffers(count);
  for (std::unique_ptr<Buffer>& buffer : buffers) buffer = gpu.allocate(kBufferBytes);
  try {
    // OpenCL finds the memory only when a buffer is used.
    for (const std::unique_ptr<Buffer>& buffer : buffers) gpu.fill({buffer.get()}, std::byte{}, 4);
    gpu.host_wait(*gpu.record(Queue::compute));
  } catch (const Error&) {
    gpu.quiesce();
    throw;
  }
}

// Its first two lines, as one: a compiler's log may fill pages.
std::string opening_of(std::string_view text) {
  std::string opening(text);
  if (const size_t first = opening.find('\n'); first != std::string::npos) opening[first] = ' ';
  return opening.substr(0, opening.find('\n'));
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

std::string_view backend_name(Backend backend) { return entry_of(backend).name; }

BackendSurvey survey(Backend backend) {
  try {
    return {entry_of(backend).list(), ""};
  } catch (const Absent& error) {
    return {{}, error.what()};
  } catch (const Error& error) {
    return {{}, error.what(), true};
  }
}

OpenedDevice open_device(const DeviceRequest& request) {
  if (request.backend) {
    return {open_named(*request.backend, request.index.value_or(0), request), ""};
  }
  if (!request.index && request.cost && !gpu_pays(*request.cost, usable_threads(request.threads))) {
    return {open_cpu_device(request.threads),
            "no GPU was looked for, as none would pay on a job this short or small"};
  }
  std::string reason = "no GPU was found";
  std::vector<std::string> passed_over;
  const auto pass_over = [&](const std::string& name, std::string_view why) {
    passed_over.push_back(fmt::format("{} was passed over: {}", name, opening_of(why)));
    reason = "no GPU is usable";
  };
  for (const Backend backend : {Backend::cuda, Backend::opencl}) {
    const BackendSurvey found = survey(backend);
    if (found.is_broken)
      pass_over(fmt::format("the {} back end", backend_name(backend)), found.why_unavailable);
    for (const DeviceInfo& gpu : found.devices) {
      if (!gpu.is_gpu) continue;
      if (request.index) return {open_named(backend, *request.index, request), "", passed_over};
      if (const std::string_view why = why_unsuited(gpu, request); !why.empty()) {
        reason = why;
        continue;
      }
      try {
        std::unique_ptr<Device> device = entry_of(backend).open(gpu, request);
        try_out(*device, request.memory_bytes);
        return {std::move(device), "a GPU is fastest for a job this long", passed_over};
      } catch (const Error& error) {
        pass_over(fmt::format("{} device {} ({})", backend_name(backend), gpu.index, gpu.name),
                  error.what());
      }
    }
  }
  return {open_named(Backend::cpu, request.index.value_or(0), request), reason, passed_over};
}

}  // namespace headrace
