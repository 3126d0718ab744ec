#include <fmt/format.h>

#include "backend/registry.h"
#include "cli/commands.h"

namespace headrace::cli {
namespace {

void list_devices() {
  for (const Backend backend : kBackends) {
    const BackendSurvey found = survey(backend);
    if (found.devices.empty()) {
      fmt::print("{:<7} unavailable: {}\n", backend_name(backend), found.why_unavailable);
    }
    for (const DeviceInfo& device : found.devices) {
      fmt::print("{:<7} {}: {} ({}, {:.1f} GiB)\n", backend_name(backend), device.index,
                 device.name, device.is_gpu ? "GPU" : "CPU",
                 static_cast<double>(device.memory_bytes) / (1 << 30));
    }
  }
}

}  // namespace

void add_devices_command(CLI::App& app) {
  app.add_subcommand("devices", "List the devices found, and why a back end is unavailable")
      ->footer("Example:\n  headrace devices")
      ->callback(list_devices);
}

}  // namespace headrace::cli
