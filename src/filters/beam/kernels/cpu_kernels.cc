// Compiles the kernels as C++, once for each of Highway's instruction sets. Those that use Lanes
// have neighbouring items in a vector's lanes, and a row of their items is whole vectors.

#include <array>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

#include "filters/beam/kernels/following_parameters.h"
#include "filters/beam/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/beam/kernels/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::beam::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using LaneTag = hn::CappedTag<float, 16>;
using std::cos, std::pow, std::rint, std::sin, std::sqrt;

#include "backend/cpu/float_lanes.h"

// Half of the vector registers.
constexpr int kSumsAtOnce = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 8 : 16;
constexpr int kWidth = hn::MaxLanes(LaneTag());

HWY_INLINE Lanes multiply_add(Lanes a, Lanes b, Lanes c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Lanes less_product(Lanes a, Lanes b, Lanes c) { return hn::NegMulAdd(a, b, c); }
HWY_INLINE Lanes where_larger(Lanes a, Lanes b, Lanes yes, Lanes no) {
  return hn::IfThenElse(hn::Gt(a, b), yes, no);
}

HWY_INLINE Lanes load_signals(const float* samples, const int* starts, int offset, int end) {
  const int last = starts[kWidth - 1];
  if (last - starts[0] == kWidth - 1 && last + offset < end)
    return load_lanes(samples + starts[0] + offset);
  const hn::RebindToSigned<LaneTag> tag;
  const auto places = hn::LoadU(tag, starts) + hn::Set(tag, offset);
  const auto inside = places < hn::Set(tag, end);
  return hn::IfThenElseZero(
      hn::RebindMask(LaneTag(), inside),
      hn::GatherIndex(LaneTag(), samples, hn::IfThenElseZero(inside, places)));
}

HWY_INLINE void transpose_lanes([[maybe_unused]] Lanes* rows) {
#if HWY_TARGET != HWY_SCALAR
  // Each round moves one bit of a value's lane number into its row number.
  _Pragma("GCC unroll 4") for (int bit = 1; bit < kWidth; bit *= 2) {
    std::array<Lanes, kWidth> next;
    _Pragma("GCC unroll 8") for (ptrdiff_t i = 0; i < kWidth / 2; ++i) {
      next[i] = hn::ConcatEven(LaneTag(), rows[2 * i + 1], rows[2 * i]);
      next[i + kWidth / 2] = hn::ConcatOdd(LaneTag(), rows[2 * i + 1], rows[2 * i]);
    }
    _Pragma("GCC unroll 16") for (int i = 0; i < kWidth; ++i) rows[i] = next[i];
  }
#endif
}

// The words of teams.cl.
constexpr int kWorkers = 1;
constexpr int kLaneStep = kWidth;
constexpr int kTeamItems = 1;

HWY_INLINE Lanes load_shared(const float* from) { return load_lanes(from); }
HWY_INLINE void store_shared(float* to, Lanes values) { store_lanes(to, values); }
HWY_INLINE float lane_of(const Lanes* vectors, int lane) {
  std::array<float, kWidth> values;
  store_lanes(values.data(), vectors[lane / kWidth]);
  return values[lane % kWidth];
}
HWY_INLINE bool is_any_positive(Lanes values) {
  return !hn::AllFalse(LaneTag(), hn::Gt(values, splat(0)));
}
HWY_INLINE void wait_for_team() {}

#include "backend/cpu/items.h"
#define SHARED

struct Item : ItemPlace {
  static int lanes() { return static_cast<int>(hn::Lanes(LaneTag())); }

#include "filters/beam/kernels/numbers.cl"
// That one comes first.
#include "filters/beam/kernels/forms.cl"
// The rest build on those.
#include "filters/beam/kernels/bearings.cl"
#include "filters/beam/kernels/clean.cl"
#include "filters/beam/kernels/damas.cl"
#include "filters/beam/kernels/delay.cl"
#include "filters/beam/kernels/eigen.cl"
#include "filters/beam/kernels/fourier.cl"
#include "filters/beam/kernels/maps.cl"
#include "filters/beam/kernels/matrices.cl"
#include "filters/beam/kernels/separation.cl"
};
#undef SHARED

}  // namespace

std::vector<KernelCode> describe_kernels() {
  return {
      DESCRIBE(transpose, scalars, 0.25),   DESCRIBE(sum_delayed, lanes, 64),
      DESCRIBE(cut_segments, scalars, 16),  DESCRIBE(add_beam_power, lanes, 16),
      DESCRIBE(add_segments, lanes, 1),     DESCRIBE(cut_blocks, lanes, 1),
      DESCRIBE(butterflies, lanes, 256),    DESCRIBE(untangle, lanes, 1),
      DESCRIBE(whiten, lanes, 1),           DESCRIBE(tangle, scalars, 1),
      DESCRIBE(overlap_blocks, scalars, 1), DESCRIBE(add_cross_spectra, lanes, 32),
      DESCRIBE(measure_levels, lanes, 1),   DESCRIBE(factor_column, lanes, 2),
      DESCRIBE(solve_weights, lanes, 16),   DESCRIBE(apply_weights, lanes, 1),
      DESCRIBE(multiply_basis, lanes, 2),   DESCRIBE(orthonormalise, lanes, 4),
      DESCRIBE(make_forms, scalars, 1),     DESCRIBE(evaluate_forms, lanes, 8),
      DESCRIBE(find_peaks, lanes, 8),       DESCRIBE(weigh_bins, only_one, 1),
      DESCRIBE(add_bins, lanes, 4),         DESCRIBE(pick_component, only_one, 4096),
      DESCRIBE(take_component, lanes, 8),   DESCRIBE(measure_swings, lanes, 32),
      DESCRIBE(leave_out, lanes, 1),        DESCRIBE(pack_maps, scalars, 0.25),
      DESCRIBE(find_bearings, lanes, 64),   DESCRIBE(separate, lanes, 256),
  };
}

std::vector<KernelCode> describe_solver_kernels() {
  const auto in_teams = [](KernelCode code) {
    code.gpu_group = {size_t{kGpuWorkers} * kTile, 1};
    return code;
  };
  return {
      in_teams(DESCRIBE(model_sources, only_one, 8192)),
      in_teams(DESCRIBE(sweep_sources, only_one, 8192)),
      in_teams(DESCRIBE(list_candidates, only_one, 2048)),
      in_teams(DESCRIBE(settle_sources, only_one, 8192)),
      DESCRIBE(copy_columns, scalars, 32),
      DESCRIBE(rotate_columns, lanes, 16),
      DESCRIBE(measure_columns, scalars, 32),
      DESCRIBE(compose_roots, lanes, 64),
      DESCRIBE(raise_maps, scalars, 8),
      DESCRIBE(rank_columns, scalars, 32),
      DESCRIBE(find_component_peaks, lanes, 256),
      DESCRIBE(place_components, only_one, 64),
  };
}

}  // namespace headrace::beam::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
extern const GpuModule kBeamModule;
extern const GpuModule kBeamSolverModule;
}  // namespace headrace

namespace headrace::beam {

HWY_EXPORT(describe_kernels);
HWY_EXPORT(describe_solver_kernels);

Kernels::Kernels(Compute& compute)
    : KernelSet(compute, kBeamModule, HWY_DYNAMIC_DISPATCH(describe_kernels)()) {}

SolverKernels::SolverKernels(Compute& compute)
    : KernelSet(compute, kBeamSolverModule, HWY_DYNAMIC_DISPATCH(describe_solver_kernels)()) {}

}  // namespace headrace::beam
#endif
