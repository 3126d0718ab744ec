#pragma once

#include <memory>
#include <vector>

#include "backend/device.h"

namespace headrace {

// Throws Absent if there is no driver or no GPU, and Error if the driver does not work.
std::vector<DeviceInfo> list_cuda_devices();

std::unique_ptr<Device> open_cuda_device(const DeviceInfo& info);

// Whether NVRTC is there. It needs no driver.
bool can_compile_for_cuda();
// Code that the driver can load on a chip such as 90, from text in the dialect.
std::string compile_for_cuda(std::string_view source, int architecture);

}  // namespace headrace
