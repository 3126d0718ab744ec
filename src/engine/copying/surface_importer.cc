#include "engine/copying/surface_importer.h"

#include "base/arithmetic.h"
#include "engine/compute.h"

namespace headrace {

extern const GpuModule kSurfaceModule;

namespace {

#include "engine/copying/surface_layout.h"

size_t landing_bytes(const Surface& surface) {
  return round_up<size_t>(surface.pinned.size(), 256);
}

// The device has finished with a staged slot's buffer by the time that a reader gets the slot.
void upload_surfaces(Device& device, DeviceTimer& timer, Slot& staged) {
  size_t bytes = 0;
  for (const Surface& surface : staged.surfaces) bytes += landing_bytes(surface);
  if (bytes == 0) return;
  if (staged.landing_bytes < bytes) {
    staged.buffer = device.allocate(bytes);
    staged.landing_bytes = bytes;
  }
  const EventPtr landed = timer.time(Queue::upload, bytes, [&] {
    Address to = staged.address();
    for (const Surface& surface : staged.surfaces) {
      if (!surface.pinned.empty()) device.upload(to, surface.pinned);
      to = to + landing_bytes(surface);
    }
  });
  device.queue_wait(Queue::compute, landed);
}

void pack_surface(Device& device, Kernel& kernel, const StreamFormat& format,
                  const Surface& surface, Address from, Address to) {
  SurfaceLayout layout{.is_wide = sample_bytes(format.sample_type) == 2 ? 1 : 0,
                       .shift = surface.shift};
  for (size_t i = 0; i < format.planes.size(); ++i) {
    const Surface::Samples& samples = surface.planes.at(i);
    layout.planes[i] = {static_cast<int>(samples.offset),
                        samples.pitch,
                        samples.step,
                        static_cast<int>(format.plane_offset(i)),
                        format.planes[i].columns,
                        format.planes[i].rows};
  }
  const Plane largest = format.planes.front();
  Compute(device).launch(kernel,
                         {divide_up<size_t>(largest.columns, kSamplesPerSurfaceItem),
                          static_cast<size_t>(largest.rows)},
                         {from}, {to}, layout);
}

}  // namespace

std::unique_ptr<Kernel> load_surface_kernel(Device& device) {
  return device.load({&kSurfaceModule, "pack_surface", kUsualGroup});
}

void import_surfaces(Device& device, DeviceTimer& timer, Kernel& kernel, const StreamFormat& format,
                     Slot& staged, const Slot& pictures) {
  upload_surfaces(device, timer, staged);
  staged.last_use = timer.time(Queue::compute, 0, [&] {
    Address landed = staged.address();
    Address to = pictures.address();
    for (const Surface& surface : staged.surfaces) {
      pack_surface(device, kernel, format, surface,
                   surface.pinned.empty() ? surface.device : landed, to);
      landed = landed + landing_bytes(surface);
      to = to + format.frame_stride();
    }
  });
}

}  // namespace headrace
