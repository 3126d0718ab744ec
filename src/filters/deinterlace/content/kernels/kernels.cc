#include "filters/deinterlace/content/kernels/kernels.h"

#include "base/arithmetic.h"

namespace headrace {
extern const GpuModule kContentModule;
}

namespace headrace::deinterlace {
namespace {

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

FieldKernels::FieldKernels(const StreamFormat& format, Compute& compute)
    : kernels_(compute, kContentModule, field_kernel_codes()),
      measuring_(measuring_of(format)),
      cells_(compute.allocate(sizeof(int16_t) * kBlockValues * blocks())) {
  const auto bytes = static_cast<int>(sample_bytes(format.sample_type));
  for (size_t i = 0; i < format.planes.size(); ++i) {
    weaving_.planes[i] = {static_cast<int>(format.plane_offset(i)),
                          format.planes[i].columns * bytes, format.planes[i].rows};
  }
}

void FieldKernels::measure(Address previous, Address picture, Address evidence) const {
  kernels_.run("measure_cells", measuring_.blocks_across * kCellsAcross, 2 * measuring_.blocks_down,
               {previous, picture}, {cells_}, measuring_);
  kernels_.run("count_block_votes", measuring_.blocks_across, measuring_.blocks_down, {cells_},
               {evidence}, measuring_);
}

void FieldKernels::weave(Address top, Address bottom, Address woven) const {
  int rows = 0;
  for (const WovenPlane& plane : weaving_.planes) rows += plane.rows;
  kernels_.run("weave_fields", divide_up<int>(weaving_.planes[0].row_bytes, kWovenBytesPerItem),
               rows, {top, bottom}, {woven}, weaving_);
}

}  // namespace headrace::deinterlace
