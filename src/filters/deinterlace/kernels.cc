#include "filters/deinterlace/kernels.h"

#include <array>

#include "base/arithmetic.h"

namespace headrace {
extern const GpuModule kDeinterlaceModule;
}

namespace headrace::deinterlace {

KernelCode kernel_code(Method method, SampleType type) {
  const auto code = [](const char* name, void (*cpu)(const CpuTask&)) {
    return KernelCode{&kDeinterlaceModule, name, {32, 8}, cpu};
  };
  const bool wide = type == SampleType::u16;
  switch (method) {
    case Method::bob: return wide ? code("bob16", bob16) : code("bob8", bob8);
    case Method::yadif: return wide ? code("yadif16", yadif16) : code("yadif8", yadif8);
    case Method::bwdif:
    case Method::mc: break;
  }
  return wide ? code("bwdif16", bwdif16) : code("bwdif8", bwdif8);
}

FieldParameters field_parameters(const StreamFormat& format, const Options& options) {
  std::array<PlaneShape, 4> planes{};
  for (size_t i = 0; i < format.planes.size(); ++i) {
    planes.at(i) = {static_cast<int>(format.plane_offset(i)), format.planes[i].columns,
                    format.planes[i].rows};
  }
  const bool doubled_reach = options.method == Method::bwdif &&
                             options.bwdif_edges == BwdifEdges::ffmpeg5 &&
                             format.sample_type == SampleType::u16;
  return {.plane0 = planes[0],
          .plane1 = planes[1],
          .plane2 = planes[2],
          .plane3 = planes[3],
          .max_value = (1 << format.video->layout.bit_depth) - 1,
          .first_parity = 0,
          .outputs = options.rate == Rate::field ? 2 : 1,
          .spatial_outputs = 0,
          .edge_reach = doubled_reach ? 2 : 1};
}

Extent launch_extent(const StreamFormat& format) {
  Extent items{divide_up<size_t>(format.planes.front().columns, kSamplesPerItem), 0};
  for (const Plane& plane : format.planes) items.rows += plane.rows;
  return items;
}

}  // namespace headrace::deinterlace
