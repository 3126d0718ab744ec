// Compiles the kernels as C++, once for each of Highway's instruction sets. Those that use Lanes
// have neighbouring columns in a vector's lanes.

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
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

namespace hn = hwy::HWY_NAMESPACE;
using LaneTag = hn::CappedTag<int16_t, kTile>;

#include "backend/cpu/shared_integers.h"
#include "backend/cpu/short_lanes.h"

HWY_INLINE Lanes load_words(const int16_t* from) { return load_lanes(from); }
HWY_INLINE Lanes raised(Lanes words, int count) { return hn::ShiftLeftSame(words, count); }
HWY_INLINE Lanes lowered(Lanes words, int count) {
  return hn::BitCast(LaneTag(), hn::ShiftRightSame(hn::BitCast(WordTag(), words), count));
}
HWY_INLINE bool are_all_zero(Lanes words) {
  return hn::AllTrue(LaneTag(), hn::Eq(words, splat(0)));
}

HWY_INLINE int bit_count(int bits) { return std::popcount(static_cast<unsigned>(bits)); }
HWY_INLINE int bit_length(int bits) { return 32 - std::countl_zero(static_cast<unsigned>(bits)); }

#include "backend/cpu/items.h"

struct Item : ItemPlace {
  static int lanes() { return static_cast<int>(hn::Lanes(LaneTag())); }

  // Each builds on those before it.
  // clang-format off
#include "filters/motion/kernels/planes.cl"
#include "filters/motion/kernels/model.cl"
#include "filters/motion/kernels/scene.cl"
#include "filters/motion/kernels/shapes.cl"
#include "filters/motion/kernels/components.cl"
#include "filters/motion/kernels/ghosts.cl"
  // clang-format on
};

#include "filters/motion/kernels/cpu_intake.h"

// Most words have no bits, so whole vectors of them are passed over.
template <auto kKernel, size_t kBits, size_t... kBuffer>
HWY_FLATTEN void run_words(const CpuTask& task) {
  const Labelling labelling = task.parameters_as<Labelling>();
  const std::array buffers{reinterpret_cast<uchar*>(task.buffers[kBuffer])...};
  const auto* bits = reinterpret_cast<const int16_t*>(buffers[kBits]);
  for (auto row = static_cast<int>(task.first_row); row < static_cast<int>(task.end_row); ++row) {
    const int16_t* words = bits + Item::word_of(bits, labelling, 0, row).at;
    for (int first = 0; first < labelling.layout.columns; first += Item::lanes()) {
      if (are_all_zero(load_words(words + first))) continue;
      for (int x = first; x < first + Item::lanes(); ++x) {
        if (words[x] != 0) (Item{{x, row}}.*kKernel)(buffers[kBuffer]..., labelling);
      }
    }
  }
}

}  // namespace

std::vector<KernelCode> describe_kernels() {
  return {
      {nullptr, "take_in", kUsualGroup, take_in, 1},
      DESCRIBE(measure_levels, lanes, 1),
      DESCRIBE(survey_scene, scalars, 1),
      DESCRIBE(judge_scene, only_one, 1),
      DESCRIBE(adjust_model, lanes, 1),
      DESCRIBE(judge_pixels, lanes, 1),
      DESCRIBE(count_votes, lanes, 4),
      DESCRIBE(clean_votes, lanes, 1),
      DESCRIBE(shape_objects, lanes, 1),
      DESCRIBE(learn_pixels, lanes, 1),
      {nullptr, "start_runs", kUsualGroup, run_words<&Item::start_runs, 0, 0, 1>},
      {nullptr, "link_runs", kUsualGroup, run_words<&Item::link_runs, 0, 0, 1>},
      {nullptr, "measure_blobs", kUsualGroup, run_words<&Item::measure_blobs, 0, 0, 1>},
      {nullptr, "list_blobs", kUsualGroup, run_words<&Item::list_blobs, 0, 0, 1, 2>},
      {nullptr, "erase_clutter", kUsualGroup, run_words<&Item::erase_clutter, 0, 0, 1, 2>},
      {nullptr, "weigh_outlines", kUsualGroup, run_words<&Item::weigh_outlines, 2, 0, 1, 2, 3>},
      {nullptr, "mark_ghosts", kUsualGroup, run_words<&Item::mark_ghosts, 0, 0, 1>},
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
