#include "filters/common/lines/line_store.h"

#include "base/arithmetic.h"

namespace headrace {
extern const GpuModule kLineStoreModule;
}

namespace headrace::lines {
namespace {

LineCopying copying_of(const StreamFormat& format, int planes, LineStore::Smoothing smoothing,
                       const DeviceInfo& device) {
  const Plane luma = format.planes.front();
  const Plane chroma = format.planes[planes - 1];
  const int rows = luma.rows + (planes - 1) * chroma.rows;
  const int pitch = round_up<int>(luma.columns, kLineMargin) + 2 * kLineMargin;
  const long bytes = static_cast<long>(pitch) * rows;
  // One picture has too few lines to fill a GPU, and on the CPU they should stay in the cache.
  const long budget = device.backend == Backend::cpu ? 1 << 19 : 16 << 20;
  return {.ring = {.slot_bytes = bytes,
                   .pitch = pitch,
                   .slots = 1 + static_cast<int>(std::clamp<long>(budget / bytes, 1, 16))},
          .rows = rows,
          .width = luma.columns,
          .height = luma.rows,
          .chroma_width = chroma.columns,
          .extra_bits = format.video->layout.bit_depth - 8,
          .smooths = smoothing == LineStore::Smoothing::across};
}

}  // namespace

LineStore::LineStore(const StreamFormat& format, int planes, Smoothing smoothing, Compute& compute)
    : compute_(compute),
      kernel_(compute.load({&kLineStoreModule, "copy_lines", kUsualGroup, copy_lines_on_cpu})),
      copying_(copying_of(format, planes, smoothing, compute.device())),
      lines_(compute.allocate(copying_.ring.slots * copying_.ring.slot_bytes)) {}

void LineStore::add(const Arrivals& pictures,
                    const std::function<void(const LineRing&, int)>& work) {
  LineRing& ring = copying_.ring;
  copying_.stride = static_cast<long>(pictures.stride);
  for (int done = 0; done < pictures.count; done += ring.frames) {
    ring.frames = std::min(max_frames(), pictures.count - done);
    compute_.launch(
        kernel_,
        {static_cast<size_t>(ring.pitch / 4), static_cast<size_t>(ring.frames) * copying_.rows},
        {pictures[done]}, {lines_}, copying_);
    work(ring, done);
    ring.first_slot = (ring.first_slot + ring.frames) % ring.slots;
    ring.has_previous = 1;
  }
}

}  // namespace headrace::lines
