#pragma once

#include "engine/device_timer.h"
#include "engine/slot_pool.h"

namespace headrace {

std::unique_ptr<Kernel> load_surface_kernel(Device& device);

// Turns a source's surfaces into plain pictures on the device, with that kernel. The surfaces are
// in use until the staged slot's `last_use`.
void import_surfaces(Device& device, DeviceTimer& timer, Kernel& kernel, const StreamFormat& format,
                     Slot& staged, const Slot& pictures);

}  // namespace headrace
