// Compiles the denoiser's kernels as C++, once for each of Highway's instruction sets.

// That set has VNNI, which makes the networks three times as fast.
#define HWY_WANT_AVX3_DL

#include <array>
#include <atomic>
#include <cstdlib>
#include <tuple>
#include <utility>
#include <vector>

#include "filters/denoise/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/denoise/kernels/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::denoise::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using ushort = uint16_t;
using LaneTag = hn::CappedTag<int16_t, kBlockWidth>;

// Each file builds on those before it.
// clang-format off
#include "backend/cpu/byte_sads.h"
#include "backend/cpu/items.h"
#include "backend/cpu/pair_products.h"
#include "backend/cpu/shared_integers.h"
#include "backend/cpu/short_lanes.h"
#include "filters/common/compensation/cpu_words.h"
#include "filters/denoise/kernels/cpu_words.h"

struct SampleItem : ItemPlace {
  static constexpr int lanes() { return hn::MaxLanes(LaneTag()); }

#include "filters/common/compensation/planes.cl"
#include "filters/common/compensation/pyramid.cl"
#include "filters/common/compensation/cpu_windows.h"
#include "filters/common/compensation/search.cl"
#include "filters/denoise/kernels/places.cl"
#include "filters/denoise/kernels/search.cl"
#include "filters/denoise/kernels/align.cl"
#include "filters/denoise/kernels/survey.cl"
};

// NOLINTBEGIN(readability-duplicate-include): the same words, for items of another width
struct CellItem : ItemPlace {
  static constexpr int lanes() { return word_lanes(); }

#include "filters/common/compensation/planes.cl"
#include "filters/denoise/kernels/places.cl"
#include "filters/denoise/kernels/layers.cl"
#include "filters/denoise/kernels/merge.cl"
};
// NOLINTEND(readability-duplicate-include)
// clang-format on

std::vector<KernelCode> describe_aligning() {
  using Item = SampleItem;
  std::vector codes{DESCRIBE(pad_bytes, scalars, 4),      DESCRIBE(halve_pictures, scalars, 4),
                    DESCRIBE(search_upper, scalars, 100), DESCRIBE(search_half, scalars, 200),
                    DESCRIBE(search_full, scalars, 200),  DESCRIBE(find_residuals, lanes, 8),
                    DESCRIBE(survey_blocks, scalars, 500)};
  for (KernelCode& code : codes) code.gpu_group = {16, kNeighbours};
  return codes;
}

}  // namespace

std::vector<KernelCode> describe_kernels() {
  using Item = CellItem;
  std::vector<KernelCode> codes = describe_aligning();
  for (KernelCode code : {DESCRIBE(describe_cells, lanes, 8), DESCRIBE(merge_neighbours, lanes, 30),
                          DESCRIBE(convolve_1x1, lanes, 4), DESCRIBE(convolve_3x3, lanes, 20),
                          DESCRIBE(convolve_down, lanes, 10), DESCRIBE(convolve_up, lanes, 6),
                          DESCRIBE(correct_picture, lanes, 2)}) {
    code.gpu_group = {32, 4};
    codes.push_back(code);
  }
  return codes;
}

}  // namespace headrace::denoise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
extern const GpuModule kDenoiseModule;
}

namespace headrace::denoise {

HWY_EXPORT(describe_kernels);

KernelSet load_kernels(Compute& compute) {
  return {compute, kDenoiseModule, HWY_DYNAMIC_DISPATCH(describe_kernels)()};
}

}  // namespace headrace::denoise
#endif
