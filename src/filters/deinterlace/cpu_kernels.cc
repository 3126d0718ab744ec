// bwdif, yadif and bob with Highway. Comparisons stay in the samples' own width, with saturating
// arithmetic; only sums are widened.

#include "filters/deinterlace/kernels.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "filters/deinterlace/geometry.h"
#include "filters/deinterlace/options.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/deinterlace/cpu_kernels.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::deinterlace::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "backend/cpu/pair_products.h"

// With saturation, and block by block, so it undoes InterleaveLower() and InterleaveUpper().
// Highway 1.0.3 has no word for it.
template <class Shorts>
HWY_INLINE auto pack_bytes([[maybe_unused]] Shorts lower, [[maybe_unused]] Shorts upper) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  using Bytes = hn::Vec<hn::Repartition<uint8_t, hn::DFromV<Shorts>>>;
  if constexpr (sizeof(Shorts) == 64) {
    return Bytes{_mm512_packus_epi16(lower.raw, upper.raw)};
  } else if constexpr (sizeof(Shorts) == 32) {
    return Bytes{_mm256_packus_epi16(lower.raw, upper.raw)};
  } else {
    return Bytes{_mm_packus_epi16(lower.raw, upper.raw)};
  }
#endif
}

// The rows that a missing row is made from. Earlier and later are the fields on either side in
// time; previous and next are the frames.
enum Tap : size_t {
  kAbove,
  kBelow,
  kAbove3,
  kBelow3,
  kEarlier,
  kLater,
  kEarlierAbove2,
  kLaterAbove2,
  kEarlierBelow2,
  kLaterBelow2,
  kEarlierAbove4,
  kLaterAbove4,
  kEarlierBelow4,
  kLaterBelow4,
  kPreviousAbove,
  kPreviousBelow,
  kNextAbove,
  kNextBelow,
  kTapCount
};

enum class Filter {
  spatial,
  bwdif_interior,
  bwdif_edge,
  yadif_diagonal,
  yadif_vertical,
};

template <class T>
struct RowFilter {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  using WideUnsigned = hn::RepartitionToWide<D>;
  using Wide = hn::RebindToSigned<WideUnsigned>;
  using W = hn::Vec<Wide>;
  static constexpr int kBits = 8 * sizeof(T);
  // Where one instruction adds interleaved bytes, that beats parting the even from the odd samples.
  static constexpr bool kZips = kBits == 8 && HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3;

  std::array<const T*, kTapCount> rows;
  // The first rows that are not yet in cache. The hardware loses track of so many streams.
  std::array<const T*, 5> upcoming;
  T max_value;
  bool checks_shape;

  HWY_INLINE V load(Tap tap, ptrdiff_t x) const { return hn::LoadU(D(), rows[tap] + x); }

  static HWY_INLINE V distance(V a, V b) {
    return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
  }

  static HWY_INLINE V floor_average(V a, V b) {
    return hn::Sub(hn::AverageRound(a, b), hn::And(hn::Xor(a, b), hn::Set(D(), 1)));
  }

  static HWY_INLINE W paired(V v) { return hn::BitCast(Wide(), v); }

  static HWY_INLINE W odd(V v) {
    return hn::BitCast(Wide(), hn::ShiftRight<kBits>(hn::BitCast(WideUnsigned(), v)));
  }

  // Widens `combine`, a sum of its samples with integer weights. Applied to whole pairs it gives
  // the even result plus the shifted odd one, so the even samples need no masking.
  template <class Combine>
  static HWY_INLINE void widen(const Combine& combine, W& even_result, W& odd_result) {
    odd_result = combine([](V v) HWY_ATTR { return odd(v); });
    even_result =
        hn::Sub(combine([](V v) HWY_ATTR { return paired(v); }), hn::ShiftLeft<kBits>(odd_result));
  }

  // The sums of two vectors' samples, as two wide vectors in an order that only narrow() undoes.
  struct Sums {
    W first;
    W second;

    HWY_INLINE Sums operator+(Sums other) const {
      return {hn::Add(first, other.first), hn::Add(second, other.second)};
    }
    HWY_INLINE Sums operator-(Sums other) const {
      return {hn::Sub(first, other.first), hn::Sub(second, other.second)};
    }
  };

  template <int kShift = 0>
  static HWY_INLINE Sums sums_of(V a, V b) {
    if constexpr (kZips) {
      const W weights = hn::Set(Wide(), 0x101 << kShift);
      return {byte_pair_products(paired(hn::InterleaveLower(D(), a, b)), weights),
              byte_pair_products(paired(hn::InterleaveUpper(D(), a, b)), weights)};
    } else {
      Sums sums;
      widen([&](auto part) HWY_ATTR { return hn::ShiftLeft<kShift>(hn::Add(part(a), part(b))); },
            sums.first, sums.second);
      return sums;
    }
  }

  static HWY_INLINE V narrow(W first, W second) {
    if constexpr (kZips) {
      return pack_bytes(first, second);
    } else {
      const W low = hn::Zero(Wide());
      const W high = hn::Set(Wide(), hwy::LimitsMax<T>());
      return hn::BitCast(D(), hn::Or(hn::Min(hn::Max(first, low), high),
                                     hn::ShiftLeft<kBits>(hn::Min(hn::Max(second, low), high))));
    }
  }

  // weight * value / 16384, rounded down.
  static HWY_INLINE W scale(W value, int weight) {
    if constexpr (kBits == 8) {
      return hn::MulHigh(value, hn::Set(Wide(), static_cast<int16_t>(4 * weight)));
    } else {
      return hn::ShiftRight<14>(hn::Mul(value, hn::Set(Wide(), weight)));
    }
  }

  // The three weighted terms of the three-field filter, summed, over 16384 and rounded down.
  static HWY_INLINE W three_field_detail(W curve, W inner, W outer) {
    const W sum = hn::Add(hn::Add(hn::Mul(curve, hn::Set(Wide(), kLowWeight)),
                                  hn::Mul(inner, hn::Set(Wide(), kInnerWeight))),
                          hn::Mul(outer, hn::Set(Wide(), kOuterWeight)));
    if constexpr (kBits == 8) {
      // The sum overflows 16 bits. Scaling each term alone falls short by 0 to 2, and the top two
      // bits of the wrapped sum say by how much.
      const W rough = hn::Add(hn::Add(scale(curve, kLowWeight), scale(inner, kInnerWeight)),
                              scale(outer, kOuterWeight));
      return hn::Add(rough, hn::And(hn::Sub(hn::ShiftRight<14>(sum), rough), hn::Set(Wide(), 3)));
    } else {
      return hn::ShiftRight<14>(sum);
    }
  }

  static HWY_INLINE V weigh(Sums near, W first_detail, W second_detail) {
    return narrow(hn::ShiftRight<1>(hn::Add(near.first, first_detail)),
                  hn::ShiftRight<1>(hn::Add(near.second, second_detail)));
  }

  // The weighted filter over one field or, where the picture is steady, over three.
  template <bool kThreeFields>
  HWY_INLINE V weston(ptrdiff_t x) const {
    const auto sums_at = [&](Tap a, Tap b) HWY_ATTR { return sums_of(load(a, x), load(b, x)); };
    const Sums near = sums_at(kAbove, kBelow);
    const Sums curve = near - sums_at(kAbove3, kBelow3);
    const V spatial =
        weigh(near, scale(curve.first, kSpatialWeight), scale(curve.second, kSpatialWeight));
    if constexpr (!kThreeFields) return spatial;

    const Sums middle = sums_of<1>(load(kEarlier, x), load(kLater, x));
    const Sums inner =
        middle - sums_at(kEarlierAbove2, kLaterAbove2) - sums_at(kEarlierBelow2, kLaterBelow2);
    const Sums outer =
        sums_at(kEarlierAbove4, kLaterAbove4) + sums_at(kEarlierBelow4, kLaterBelow4) - middle;
    const V temporal = weigh(near, three_field_detail(curve.first, inner.first, outer.first),
                             three_field_detail(curve.second, inner.second, outer.second));

    // Not zero where the kept rows differ by more than the fields around them do.
    const V steadiness = hn::SaturatedSub(distance(load(kAbove, x), load(kBelow, x)),
                                          distance(load(kEarlier, x), load(kLater, x)));
    return hn::IfThenElse(hn::Eq(steadiness, hn::Zero(D())), spatial, temporal);
  }

  HWY_INLINE void mismatch(ptrdiff_t x, ptrdiff_t slope, W& even_result, W& odd_result) const {
    const V left = distance(load(kAbove, x + slope - 1), load(kBelow, x - slope - 1));
    const V centre = distance(load(kAbove, x + slope), load(kBelow, x - slope));
    const V right = distance(load(kAbove, x + slope + 1), load(kBelow, x - slope + 1));
    widen([&](auto part)
              HWY_ATTR { return hn::Add(hn::Add(part(left), part(centre)), part(right)); },
          even_result, odd_result);
  }

  // Takes `slope` in the lanes that are `allowed` and where it beats the best; returns those lanes.
  HWY_INLINE V try_slope(ptrdiff_t x, ptrdiff_t slope, V allowed, W& best_even, W& best_odd,
                         V& estimate) const {
    W mismatch_even, mismatch_odd;
    mismatch(x, slope, mismatch_even, mismatch_odd);
    const W even_lanes = hn::Set(Wide(), hwy::LimitsMax<T>());
    const W even_wins = hn::And(hn::VecFromMask(Wide(), hn::Lt(mismatch_even, best_even)),
                                hn::And(paired(allowed), even_lanes));
    const W odd_wins = hn::And(hn::VecFromMask(Wide(), hn::Lt(mismatch_odd, best_odd)),
                               hn::AndNot(even_lanes, paired(allowed)));
    const W zero = hn::Zero(Wide());
    best_even = hn::IfThenElse(hn::Eq(even_wins, zero), best_even, mismatch_even);
    best_odd = hn::IfThenElse(hn::Eq(odd_wins, zero), best_odd, mismatch_odd);
    const V wins = hn::BitCast(D(), hn::Or(even_wins, odd_wins));
    estimate = hn::IfVecThenElse(
        wins, floor_average(load(kAbove, x + slope), load(kBelow, x - slope)), estimate);
    return wins;
  }

  // The average along the direction in which the rows above and below match best.
  HWY_INLINE V along_edges(ptrdiff_t x) const {
    V estimate = floor_average(load(kAbove, x), load(kBelow, x));
    W best_even, best_odd;
    mismatch(x, 0, best_even, best_odd);
    best_even = hn::Sub(best_even, hn::Set(Wide(), 1));
    best_odd = hn::Sub(best_odd, hn::Set(Wide(), 1));
    // The shallower slope is tried only where the steeper one was an improvement.
    const V all = hn::Set(D(), hwy::LimitsMax<T>());
    try_slope(x, -2, try_slope(x, -1, all, best_even, best_odd, estimate), best_even, best_odd,
              estimate);
    try_slope(x, 2, try_slope(x, 1, all, best_even, best_odd, estimate), best_even, best_odd,
              estimate);
    return estimate;
  }

  // How far the temporal average sticks out as a comb between the kept rows. Detail that the
  // neighbouring fields also show two rows away does not count.
  HWY_INLINE V comb_height(ptrdiff_t x, V above, V middle, V below) const {
    const V above2 = floor_average(load(kEarlierAbove2, x), load(kLaterAbove2, x));
    const V below2 = floor_average(load(kEarlierBelow2, x), load(kLaterBelow2, x));
    const V peak =
        hn::Min(hn::SaturatedSub(middle, hn::Max(above, below)),
                hn::Max(hn::SaturatedSub(above2, above), hn::SaturatedSub(below2, below)));
    const V trough =
        hn::Min(hn::SaturatedSub(hn::Min(above, below), middle),
                hn::Max(hn::SaturatedSub(above, above2), hn::SaturatedSub(below, below2)));
    return hn::Max(peak, trough);
  }

  template <Filter kFilter>
  HWY_INLINE V estimate(ptrdiff_t x) const {
    if constexpr (kFilter == Filter::bwdif_interior) return weston<true>(x);
    if constexpr (kFilter == Filter::yadif_diagonal) return along_edges(x);
    return floor_average(load(kAbove, x), load(kBelow, x));
  }

  // The estimate may leave the temporal average only by as much as the picture moves.
  template <Filter kFilter>
  HWY_INLINE V motion_adaptive(ptrdiff_t x) const {
    constexpr bool kIsBwdif = kFilter == Filter::bwdif_interior || kFilter == Filter::bwdif_edge;
    const V above = load(kAbove, x);
    const V below = load(kBelow, x);
    const V middle = floor_average(load(kEarlier, x), load(kLater, x));
    const V backward = floor_average(distance(load(kPreviousAbove, x), above),
                                     distance(load(kPreviousBelow, x), below));
    const V forward =
        floor_average(distance(load(kNextAbove, x), above), distance(load(kNextBelow, x), below));
    V motion = hn::Max(hn::ShiftRight<1>(distance(load(kEarlier, x), load(kLater, x))),
                       hn::Max(backward, forward));
    const auto is_still = hn::Eq(motion, hn::Zero(D()));
    if (kIsBwdif && hn::AllTrue(D(), is_still)) return middle;
    if (kFilter == Filter::bwdif_interior || checks_shape) {
      motion = hn::Max(motion, comb_height(x, above, middle, below));
    }
    if constexpr (kIsBwdif) motion = hn::IfThenZeroElse(is_still, motion);
    return hn::Min(hn::Max(estimate<kFilter>(x), hn::SaturatedSub(middle, motion)),
                   hn::SaturatedAdd(middle, motion));
  }

  template <Filter kFilter>
  HWY_INLINE V vector_at(ptrdiff_t x) const {
    const V result = kFilter == Filter::spatial ? weston<false>(x) : motion_adaptive<kFilter>(x);
    if constexpr (kBits == 8) return result;
    return hn::Min(result, hn::Set(D(), max_value));
  }
};

// Columns [begin, end) of the row, at least one vector of them. The last vector overlaps the one
// before, so nothing outside the range is touched. `filter` is a copy, which stores cannot alias.
template <Filter kFilter, class T>
HWY_FLATTEN HWY_NOINLINE void filter_vectors(const RowFilter<T> filter, ptrdiff_t begin,
                                             ptrdiff_t end, T* HWY_RESTRICT out) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(d));
  for (ptrdiff_t x = begin; x < end; x += lanes) {
    const ptrdiff_t at = std::min(x, end - lanes);
    for (const T* row : filter.upcoming) hwy::Prefetch(row + at);
    hn::StoreU(filter.template vector_at<kFilter>(at), d, out + at);
  }
}

template <Filter kFilter, class T>
void filter_columns(const RowFilter<T>& filter, ptrdiff_t begin, ptrdiff_t end, T* out) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(d));
  if (end - begin >= lanes) return filter_vectors<kFilter>(filter, begin, end, out);
  if (end <= begin) return;

  // Fewer columns than a vector holds: work on padded copies.
  constexpr ptrdiff_t kMargin = kFilter == Filter::yadif_diagonal ? kDiagonalMargin : 0;
  using Padded = std::array<T, hn::MaxLanes(d) + 2 * kMargin>;
  std::array<Padded, kTapCount> copies{};
  RowFilter<T> padded = filter;
  for (size_t tap = 0; tap < kTapCount; ++tap) {
    std::copy(filter.rows[tap] + begin - kMargin, filter.rows[tap] + end + kMargin,
              copies[tap].data());
    padded.rows[tap] = copies[tap].data() + kMargin;
  }
  Padded result;
  filter_vectors<kFilter>(padded, 0, lanes, result.data());
  std::copy_n(result.data(), end - begin, out + begin);
}

template <Method kMethod, class T>
void interpolate_row(const CpuTask& task, const RowPlace& place, int output, T* out) {
  const auto& parameters = task.parameters_as<FieldParameters>();
  const int y = place.y;
  const ptrdiff_t width = place.plane.width;
  const Taps taps = kMethod == Method::yadif
                        ? yadif_taps(y, place.plane.height)
                        : bwdif_taps(y, place.plane.height, parameters.edge_reach);
  const auto row = [&](int frame, int index) {
    return reinterpret_cast<const T*>(task.buffers[frame] + place.plane.offset) + index * width;
  };
  const int earlier = output;
  const int later = output + 1;
  const bool is_spatial = kMethod == Method::bob || (parameters.spatial_outputs >> output & 1) != 0;
  const int far_above = is_spatial ? taps.above3 : y - 3 * taps.is_interior;
  const int far_below = is_spatial ? taps.below3 : y + 3 * taps.is_interior;
  const int outer = 4 * taps.is_interior;
  const int ahead = std::min(y + 6, place.plane.height - 1);
  const int soon = std::min(y + 1, place.plane.height - 1);
  const RowFilter<T> filter{
      {row(1, taps.above1), row(1, taps.below1), row(1, far_above), row(1, far_below),
       row(earlier, y), row(later, y), row(earlier, taps.above2), row(later, taps.above2),
       row(earlier, taps.below2), row(later, taps.below2), row(earlier, y - outer),
       row(later, y - outer), row(earlier, y + outer), row(later, y + outer), row(0, taps.above1),
       row(0, taps.below1), row(2, taps.above1), row(2, taps.below1)},
      {row(0, ahead), row(1, ahead), row(2, ahead), row(3, soon), row(4, soon)},
      static_cast<T>(parameters.max_value),
      taps.checks_shape != 0};

  if constexpr (kMethod == Method::yadif) {
    // A whole vector at each end, of which the diagonal pass then replaces all but the margin.
    const ptrdiff_t ends = std::min<ptrdiff_t>(width, hn::Lanes(hn::ScalableTag<T>()));
    filter_columns<Filter::yadif_vertical>(filter, 0, ends, out);
    filter_columns<Filter::yadif_vertical>(filter, width - ends, width, out);
    filter_columns<Filter::yadif_diagonal>(filter, kDiagonalMargin, width - kDiagonalMargin, out);
  } else if (is_spatial) {
    filter_columns<Filter::spatial>(filter, 0, width, out);
  } else if (taps.is_interior != 0) {
    filter_columns<Filter::bwdif_interior>(filter, 0, width, out);
  } else {
    filter_columns<Filter::bwdif_edge>(filter, 0, width, out);
  }
}

template <Method kMethod, class T>
void make_rows(const CpuTask& task) {
  constexpr size_t kCurrent = 1;
  constexpr size_t kFirstOutput = 3;
  const auto& parameters = task.parameters_as<FieldParameters>();
  for (size_t row = task.first_row; row < task.end_row; ++row) {
    const RowPlace place = place_row(parameters, static_cast<int>(row));
    const size_t row_bytes = place.plane.width * sizeof(T);
    const size_t start = place.plane.offset + place.y * row_bytes;
    for (int output = 0; output < parameters.outputs; ++output) {
      std::byte* out = task.buffers[kFirstOutput + output] + start;
      if ((place.y & 1) == (parameters.first_parity ^ output) || place.plane.height == 1) {
        std::memcpy(out, task.buffers[kCurrent] + start, row_bytes);
      } else {
        interpolate_row<kMethod>(task, place, output, reinterpret_cast<T*>(out));
      }
    }
  }
}

}  // namespace

void run_bob8(const CpuTask& task) { make_rows<Method::bob, uint8_t>(task); }
void run_bob16(const CpuTask& task) { make_rows<Method::bob, uint16_t>(task); }
void run_yadif8(const CpuTask& task) { make_rows<Method::yadif, uint8_t>(task); }
void run_yadif16(const CpuTask& task) { make_rows<Method::yadif, uint16_t>(task); }
void run_bwdif8(const CpuTask& task) { make_rows<Method::bwdif, uint8_t>(task); }
void run_bwdif16(const CpuTask& task) { make_rows<Method::bwdif, uint16_t>(task); }

}  // namespace headrace::deinterlace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::deinterlace {

HWY_EXPORT(run_bob8);
HWY_EXPORT(run_bob16);
HWY_EXPORT(run_yadif8);
HWY_EXPORT(run_yadif16);
HWY_EXPORT(run_bwdif8);
HWY_EXPORT(run_bwdif16);

void bob8(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(run_bob8)(task); }
void bob16(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(run_bob16)(task); }
void yadif8(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(run_yadif8)(task); }
void yadif16(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(run_yadif16)(task); }
void bwdif8(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(run_bwdif8)(task); }
void bwdif16(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(run_bwdif16)(task); }

}  // namespace headrace::deinterlace
#endif
