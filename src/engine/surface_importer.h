#pragma once

#include "engine/compute.h"
#include "engine/device_timer.h"
#include "engine/slot_pool.h"

namespace headrace {

// Turns a source's surfaces into plain pictures on the device.
class SurfaceImporter {
 public:
  SurfaceImporter(Device& device, DeviceTimer& timer, StreamFormat format);

  // The surfaces are in use until the staged slot's `last_use`.
  void import(Slot& staged, const Slot& pictures);

 private:
  void upload(Slot& staged);
  void pack(const Surface& surface, Address from, Address to);

  Device& device_;
  DeviceTimer& timer_;
  StreamFormat format_;
  Compute compute_;
  Kernel& kernel_;
};

}  // namespace headrace
