// Compiles mc's kernels as C++, once for each of Highway's instruction sets.

#include <array>
#include <cstdlib>
#include <tuple>
#include <utility>
#include <vector>

#include "filters/deinterlace/mc/refiner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/deinterlace/mc/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::deinterlace::mc::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using ushort = uint16_t;

#include "backend/cpu/byte_sads.h"
#include "backend/cpu/items.h"
#include "backend/cpu/pair_products.h"

// Each file builds on those before it.
// clang-format off
namespace by_tiles {

using LaneTag = hn::CappedTag<int16_t, kTile>;
#include "backend/cpu/short_lanes.h"
#include "filters/common/compensation/cpu_words.h"

struct Item : ItemPlace {
  static constexpr int lanes() { return hn::MaxLanes(LaneTag()); }

#include "filters/common/compensation/planes.cl"
#include "filters/deinterlace/mc/planes.cl"
#include "filters/common/compensation/pyramid.cl"
#include "filters/deinterlace/mc/pyramid.cl"
#include "filters/common/compensation/cpu_windows.h"
#include "filters/common/compensation/search.cl"
#include "filters/deinterlace/mc/search.cl"
#include "filters/deinterlace/mc/features.cl"
#include "filters/deinterlace/mc/cpu_network.h"
#include "filters/deinterlace/mc/fuse.cl"
};

std::vector<KernelCode> describe_all() {
  return {DESCRIBE(pad_picture, scalars, 4),     DESCRIBE(make_base, scalars, 2),
          DESCRIBE(halve_level, scalars, 4),     DESCRIBE(search_level, scalars, 100),
          DESCRIBE(search_base, scalars, 200),   DESCRIBE(propagate_vectors, scalars, 200),
          DESCRIBE(fuse_luma, lanes, 60),       DESCRIBE(fuse_chroma, lanes, 20),
          DESCRIBE(list_features, lanes, 20)};
}

}  // namespace by_tiles

// NOLINTBEGIN(readability-duplicate-include): the same words, for vectors of another width
namespace by_blocks {

using LaneTag = hn::FixedTag<int16_t, kBlock>;
#include "backend/cpu/short_lanes.h"
#include "filters/common/compensation/cpu_words.h"

struct Item : ItemPlace {
  static constexpr int lanes() { return kBlock; }

#include "filters/common/compensation/planes.cl"
#include "filters/deinterlace/mc/planes.cl"
#include "filters/deinterlace/mc/align.cl"
};

KernelCode describe_aligning() { return DESCRIBE(align_neighbours, lanes, 8); }

}  // namespace by_blocks
// NOLINTEND(readability-duplicate-include)
// clang-format on

}  // namespace

std::vector<KernelCode> describe_kernels() {
  std::vector<KernelCode> codes = by_tiles::describe_all();
  codes.push_back(by_blocks::describe_aligning());
  // Small groups spread the pyramid's upper levels over a GPU, and are what fuse.cl expects.
  for (KernelCode& code : codes) code.gpu_group = {32, 2};
  return codes;
}

}  // namespace headrace::deinterlace::mc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
extern const GpuModule kMotionCompensationModule;
}

namespace headrace::deinterlace::mc {

HWY_EXPORT(describe_kernels);

KernelSet load_kernels(Compute& compute) {
  return {compute, kMotionCompensationModule, HWY_DYNAMIC_DISPATCH(describe_kernels)()};
}

}  // namespace headrace::deinterlace::mc
#endif
