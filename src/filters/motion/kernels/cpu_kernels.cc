// Compiles the kernels as C++, once for each of Highway's instruction sets. Those that use Lanes
// have neighbouring columns in a vector's lanes.

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "filters/motion/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/motion/kernels/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::motion::HWY_NAMESPACE {
namespace {

#include "backend/cpu/items.h"
#include "filters/motion/kernels/cpu_words.h"

struct Item : ItemPlace {
  static int lanes() { return kLanes; }

  // Each builds on those before it.
  // clang-format off
#include "filters/motion/kernels/planes.cl"
#include "filters/motion/kernels/model.cl"
#include "filters/motion/kernels/scene.cl"
#include "filters/motion/kernels/shapes.cl"
#include "filters/motion/kernels/components.cl"
#include "filters/motion/kernels/ghosts.cl"
#include "filters/motion/kernels/patches.cl"
#include "filters/motion/kernels/warp.cl"
#include "filters/motion/kernels/hints.cl"
  // clang-format on
};

// Most words have no bits, so whole vectors of them are passed over.
template <class Visit>
HWY_INLINE void visit_words(const int16_t* words, int columns, const Visit& visit) {
  for (int first = 0; first < columns; first += kLanes) {
    if (are_all_zero(load_words(words + first))) continue;
    for (int x = first; x < first + kLanes; ++x) {
      if (words[x] != 0) visit(x);
    }
  }
}

// The bits are the kernel's first buffer.
template <auto kKernel, size_t... kBuffer>
HWY_FLATTEN void run_words(const CpuTask& task) {
  const Labelling labelling = task.parameters_as<Labelling>();
  const std::array buffers{reinterpret_cast<uchar*>(task.buffers[kBuffer])...};
  const auto* bits = reinterpret_cast<const int16_t*>(buffers[0]);
  for (auto row = static_cast<int>(task.first_row); row < static_cast<int>(task.end_row); ++row) {
    visit_words(bits + Item::word_of(bits, labelling, 0, row).at, labelling.layout.columns,
                [&](int x) HWY_ATTR {
                  (Item{{x, row}}.*kKernel)(buffers[kBuffer]..., labelling);
                });
  }
}

// clang-format off
#include "filters/motion/kernels/cpu_intake.h"
#include "filters/motion/kernels/cpu_bands.h"
#include "filters/motion/kernels/cpu_patches.h"
// clang-format on

}  // namespace

std::vector<KernelCode> describe_kernels() {
  constexpr Extent kTileGroup{kTileItems, 1};
  return {
      {nullptr, "keep_patches", kTileGroup, PatchKernels::keep_patches},
      {nullptr, "probe_patches", kTileGroup, PatchKernels::probe_patches, 2},
      {nullptr, "search_patches", kTileGroup, PatchKernels::search_patches, 2},
      DESCRIBE(warp_picture, lanes, 1),
      {nullptr, "survey_and_take_in", kTileGroup, Bands::survey_and_take_in, kItemRows},
      {nullptr, "judge_pixels", kTileGroup, Bands::judge_pixels, kItemRows},
      {nullptr, "shape_and_learn", kTileGroup, Bands::shape_and_learn, kItemRows},
      {nullptr, "find_suspects", kTileGroup, Bands::find_suspects, 0.5},
      {nullptr, "weigh_outlines", kTileGroup, Bands::weigh_outlines, 1.0 / int{kOutlineParts}},
      {nullptr, "absorb_and_learn", kTileGroup, Bands::absorb_and_learn, kItemRows},
      DESCRIBE(mark_hints, lanes, kBandRows),
      DESCRIBE(shape_bodies, lanes, 1),
      {nullptr, "start_runs", kUsualGroup, run_words<&Item::start_runs, 0, 1>},
      {nullptr, "link_runs", kUsualGroup, run_words<&Item::link_runs, 0, 1>},
      {nullptr, "measure_blobs", kUsualGroup, run_words<&Item::measure_blobs, 0, 1>},
      {nullptr, "list_blobs", kUsualGroup, run_words<&Item::list_blobs, 0, 1, 2, 3>},
  };
}

}  // namespace headrace::motion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
extern const GpuModule kMotionModule;
}

namespace headrace::motion {

HWY_EXPORT(describe_kernels);

KernelSet load_kernels(Compute& compute) {
  return {compute, kMotionModule, HWY_DYNAMIC_DISPATCH(describe_kernels)()};
}

}  // namespace headrace::motion
#endif
