#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/device.h"

namespace headrace {

// In order of preference.
inline constexpr std::array kBackends{Backend::cuda, Backend::opencl, Backend::cpu};

std::string_view backend_name(Backend backend);

struct BackendSurvey {
  std::vector<DeviceInfo> devices;
  std::string why_unavailable;  // when there are no devices
  bool is_broken = false;       // its driver is there, and does not work
};

BackendSurvey survey(Backend backend);

// Roughly what a whole job takes.
struct JobCost {
  double core_seconds = 0;  // of one CPU core
  double bus_bytes = 0;
  double launches = 0;  // where they are many
};

// Whether a GPU would finish sooner than so many CPU threads, its start included.
bool gpu_pays(const JobCost& cost, int threads);

struct DeviceRequest {
  std::optional<Backend> backend;  // none: whichever is fastest for the job
  std::optional<int> index;
  int threads = 0;              // of the CPU back end; 0 is all cores
  std::optional<JobCost> cost;  // where its length is known
  bool needs_float64 = false;
  bool compiles_kernels = false;
  double memory_bytes = 0;     // where it may be more than a GPU has
  bool takes_packets = false;  // of sound, which may be live
};

struct OpenedDevice {
  std::unique_ptr<Device> device;
  std::string reason;                    // why it was chosen; empty when it was asked for by name
  std::vector<std::string> passed_over;  // for each GPU or driver that does not work, why
};

// A back end or a device asked for by name never falls back.
OpenedDevice open_device(const DeviceRequest& request);

}  // namespace headrace
