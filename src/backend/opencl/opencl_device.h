#pragma once

#include <memory>
#include <vector>

#include "backend/device.h"

namespace headrace {

// The devices of all platforms, GPUs first. Throws Absent, with the reason, when there is none.
std::vector<DeviceInfo> list_opencl_devices();

std::unique_ptr<Device> open_opencl_device(const DeviceInfo& info);

}  // namespace headrace
