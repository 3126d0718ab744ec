#pragma once

#include <memory>

#include "backend/cores.h"
#include "backend/device.h"

namespace headrace {

DeviceInfo describe_cpu();

// Its commands run before they return, spread over `threads` threads (0: all cores).
std::unique_ptr<Device> open_cpu_device(int threads);

}  // namespace headrace
