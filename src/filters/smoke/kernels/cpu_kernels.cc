// Compiles the kernels as C++, once for each of Highway's instruction sets.

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "filters/smoke/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/smoke/kernels/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::smoke::HWY_NAMESPACE {
namespace {

#include "backend/cpu/items.h"
#include "filters/smoke/kernels/cpu_words.h"

struct Item : ItemPlace {
  static int lanes() { return kLanes; }

// Each builds on those before it.
// clang-format off
#include "filters/smoke/kernels/grid.cl"
#include "filters/smoke/kernels/scenery.cl"
#include "filters/smoke/kernels/advection.cl"
#include "filters/smoke/kernels/forces.cl"
#include "filters/smoke/kernels/multigrid.cl"
#include "filters/smoke/kernels/projection.cl"
#include "filters/smoke/kernels/shading.cl"
#include "filters/smoke/kernels/flat_picture.cl"
#include "filters/smoke/kernels/deep_picture.cl"
  // clang-format on
};

}  // namespace

std::vector<KernelCode> describe_kernels() {
  return {
      DESCRIBE(extract, lanes, 1),
      DESCRIBE(mark_solid, lanes, 1),
      DESCRIBE(open_faces, scalars, 4),
      DESCRIBE(emit, lanes, 2),
      DESCRIBE(start_flow, lanes, 1),
      DESCRIBE(trace_paths, lanes, 16),
      DESCRIBE(carry, lanes, 4),
      DESCRIBE(correct_carriage, lanes, 8),
      DESCRIBE(find_curl, lanes, 1),
      DESCRIBE(confine, lanes, 1),
      DESCRIBE(push, lanes, 1),
      DESCRIBE(diffuse, lanes, 1),
      DESCRIBE(coarsen_faces, scalars, 8),
      DESCRIBE(relax, lanes, 1),
      DESCRIBE(restrict_residual, lanes, 4),
      DESCRIBE(correct_and_relax, lanes, 1),
      DESCRIBE(fold_sums, lanes, 8),
      DESCRIBE(find_divergence, lanes, 8),
      DESCRIBE(sum_products, lanes, 4),
      DESCRIBE(turn, lanes, 1),
      DESCRIBE(find_effect, lanes, 8),
      DESCRIBE(descend, lanes, 8),
      DESCRIBE(apply_solution, lanes, 1),
      DESCRIBE(print_rgb, scalars, 1),
      DESCRIBE(print_yuv, scalars, 4),
      DESCRIBE(draw_flat, lanes, 16),
      DESCRIBE(cast_light, scalars, 256),
      DESCRIBE(draw_deep, lanes, 1024),
  };
}

}  // namespace headrace::smoke::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
extern const GpuModule kSmokeModule;
}

namespace headrace::smoke {

HWY_EXPORT(describe_kernels);

KernelSet load_kernels(Compute& compute) {
  return {compute, kSmokeModule, HWY_DYNAMIC_DISPATCH(describe_kernels)()};
}

}  // namespace headrace::smoke
#endif
