#include "engine/surface_importer.h"

#include "base/arithmetic.h"

namespace headrace {

extern const GpuModule kSurfaceModule;

namespace {

#include "engine/surface_layout.h"

size_t landing_bytes(const Surface& surface) {
  return round_up<size_t>(surface.pinned.size(), 256);
}

}  // namespace

SurfaceImporter::SurfaceImporter(Device& device, DeviceTimer& timer, StreamFormat format)
    : device_(device),
      timer_(timer),
      format_(std::move(format)),
      compute_(device),
      kernel_(compute_.load({&kSurfaceModule, "pack_surface", kUsualGroup})) {}

void SurfaceImporter::import(Slot& staged, const Slot& pictures) {
  upload(staged);
  staged.last_use = timer_.time(Queue::compute, 0, [&] {
    Address landed = staged.address();
    Address to = pictures.address();
    for (const Surface& surface : staged.surfaces) {
      pack(surface, surface.pinned.empty() ? surface.device : landed, to);
      landed = landed + landing_bytes(surface);
      to = to + format_.frame_stride();
    }
  });
}

// The device has finished with a staged slot's buffer by the time that a reader gets the slot.
void SurfaceImporter::upload(Slot& staged) {
  size_t bytes = 0;
  for (const Surface& surface : staged.surfaces) bytes += landing_bytes(surface);
  if (bytes == 0) return;
  if (staged.landing_bytes < bytes) {
    staged.buffer = device_.allocate(bytes);
    staged.landing_bytes = bytes;
  }
  const EventPtr landed = timer_.time(Queue::upload, bytes, [&] {
    Address to = staged.address();
    for (const Surface& surface : staged.surfaces) {
      if (!surface.pinned.empty()) device_.upload(to, surface.pinned);
      to = to + landing_bytes(surface);
    }
  });
  device_.queue_wait(Queue::compute, landed);
}

void SurfaceImporter::pack(const Surface& surface, Address from, Address to) {
  SurfaceLayout layout{.is_wide = sample_bytes(format_.sample_type) == 2 ? 1 : 0,
                       .shift = surface.shift};
  for (size_t i = 0; i < format_.planes.size(); ++i) {
    const Surface::Samples& samples = surface.planes.at(i);
    layout.planes[i] = {static_cast<int>(samples.offset),
                        samples.pitch,
                        samples.step,
                        static_cast<int>(format_.plane_offset(i)),
                        format_.planes[i].columns,
                        format_.planes[i].rows};
  }
  const Plane largest = format_.planes.front();
  compute_.launch(kernel_,
                  {divide_up<size_t>(largest.columns, kSamplesPerSurfaceItem),
                   static_cast<size_t>(largest.rows)},
                  {from}, {to}, layout);
}

}  // namespace headrace
