#include "filters/deinterlace/content/kernels/kernels.h"

#include "base/arithmetic.h"

namespace headrace {
extern const GpuModule kContentModule;
}

namespace headrace::deinterlace {
namespace {

constexpr int kBlocksInLaunch = 1 << 14;

Measuring measuring_of(const StreamFormat& format) {
  const PictureLayout& layout = format.video->layout;
  const bool fits = layout.width >= kBlockWidth && layout.height >= kBlockHeight;
  return {.width = layout.width,
          .height = layout.height,
          .extra_bits = layout.bit_depth - 8,
          .blocks_across = fits ? divide_up<int>(layout.width, kBlockWidth) : 0,
          .blocks_down = fits ? divide_up<int>(layout.height & ~1, kBlockHeight) : 0};
}

}  // namespace

const BlockNetwork& block_network() {
  static constexpr BlockNetwork kNetwork{
#include "filters/deinterlace/content/weights/blocks.inc"
  };
  return kNetwork;
}

FieldKernels::FieldKernels(const StreamFormat& format, Compute& compute)
    : kernels_(compute, kContentModule, field_kernel_codes()),
      measuring_(measuring_of(format)),
      // One picture has too few blocks to fill a GPU. A core keeps its rows from one to the next.
      max_frames_(compute.device().backend == Backend::cpu
                      ? 1
                      : std::clamp(kBlocksInLaunch / std::max(blocks(), 1), 1, 16)),
      cells_(compute.allocate(sizeof(int16_t) * kBlockValues * blocks() * (kSpan + max_frames_) +
                              sizeof(Evidence) * measuring_.blocks_down * max_frames_)),
      network_(compute.store(std::vector{block_network()})) {
  measuring_.slots = kSpan + max_frames_;
  const auto bytes = static_cast<int>(sample_bytes(format.sample_type));
  for (size_t i = 0; i < format.planes.size(); ++i) {
    weaving_.planes[i] = {static_cast<int>(format.plane_offset(i)),
                          format.planes[i].columns * bytes, format.planes[i].rows};
  }
}

void FieldKernels::measure(const Arrivals& pictures, Address evidence) {
  Measuring& size = measuring_;
  size.stride = static_cast<long>(pictures.stride);
  const bool starts_sequence = pictures.previous.buffer == pictures.first.buffer &&
                               pictures.previous.offset == pictures.first.offset;
  if (starts_sequence) size.first_frame = 0;
  for (int done = 0; done < pictures.count && blocks() > 0; done += size.frames) {
    size.frames = std::min(max_frames_, pictures.count - done);
    const Address sums = evidence + done * sizeof(Evidence);
    kernels_.run("measure_cells", size.blocks_across * kCellsAcross,
                 2 * size.frames * size.blocks_down, {pictures[done - 1], pictures[done], network_},
                 {cells_}, size);
    kernels_.run("count_block_votes", blocks(), size.frames, {cells_, network_}, {sums}, size);
    size.first_frame += size.frames;
    if (size.first_frame >= 2 * size.slots) size.first_frame -= size.slots;
  }
}

void FieldKernels::weave(Address top, Address bottom, Address woven) const {
  int rows = 0;
  for (const WovenPlane& plane : weaving_.planes) rows += plane.rows;
  kernels_.run("weave_fields", divide_up<int>(weaving_.planes[0].row_bytes, kWovenBytesPerItem),
               rows, {top, bottom}, {woven}, weaving_);
}

}  // namespace headrace::deinterlace
