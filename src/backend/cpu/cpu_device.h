#pragma once

#include <memory>

#include "backend/device.h"

namespace headrace {

// The cores that this process may run on.
int available_cores();
// How many threads the CPU device uses when asked for `threads` (0: all cores).
int usable_threads(int threads);

DeviceInfo describe_cpu();

// Its commands run before they return, spread over `threads` threads (0: all cores).
std::unique_ptr<Device> open_cpu_device(int threads);
// The same for live sound: it wakes no other thread for a short burst of work after a pause.
std::unique_ptr<Device> open_cpu_device_for_packets(int threads);

}  // namespace headrace
