// Both passes of the resampler, a band at a time. Between them, the 16-bit samples are kept less
// 32768, because vectors multiply signed ones.

#include <algorithm>
#include <array>
#include <cstring>

#include "filters/common/resampler.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/common/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::pictures::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "backend/cpu/pair_products.h"
#include "filters/common/cpu_rows.h"

using Ints = hn::CappedTag<int32_t, kColumnPadding>;
using Shorts = hn::Repartition<int16_t, Ints>;
using Words = hn::Repartition<uint16_t, Ints>;

// With room for a vector that starts at the last sample.
using BandRow = std::array<int16_t, kMaxPictureSide + 4 * kColumnPadding>;
struct alignas(64) Band : std::array<BandRow, kBandRows> {};

HWY_INLINE auto flip_sign(hn::Vec<Shorts> values) { return values ^ hn::Set(Shorts(), INT16_MIN); }

template <class Sample>
HWY_INLINE auto load_widened(const Sample* from, int columns, int widening) {
  const auto samples = load_samples(Shorts(), from, columns);
  return flip_sign(sizeof(Sample) == 1 ? hn::ShiftLeft<8>(samples)
                                       : hn::ShiftLeftSame(samples, widening));
}

HWY_INLINE auto half_weight() { return hn::Set(Ints(), 1 << kWeightBits >> 1); }

template <class Sample>
HWY_INLINE void resample_down(const Sample* from, int step, int columns, int widening,
                              const int* weights, int count, int16_t* HWY_RESTRICT to) {
  const auto limited = [](hn::Vec<Ints> sums) HWY_ATTR {
    return hn::Min(hn::Max(hn::ShiftRight<kWeightBits>(sums), hn::Set(Ints(), INT16_MIN)),
                   hn::Set(Ints(), INT16_MAX));
  };
  const auto low_half = hn::BitCast(Shorts(), hn::Set(Ints(), 0xffff));
  for_each_vector(Shorts(), columns, [&](int x) HWY_ATTR {
    auto even = half_weight();
    auto odd = half_weight();
    for (int tap = 0; tap < count; ++tap) {
      const auto samples = load_widened(from + tap * step + x, columns, widening);
      const auto weight = hn::Set(Ints(), weights[tap]);
      even = add_pair_products(even, samples, hn::BitCast(Shorts(), weight) & low_half);
      odd = add_pair_products(odd, samples, hn::BitCast(Shorts(), hn::ShiftLeft<16>(weight)));
    }
    hn::StoreU(hn::BitCast(Shorts(), hn::ShiftLeft<16>(limited(odd))) |
                   (hn::BitCast(Shorts(), limited(even)) & low_half),
               Shorts(), to + x);
  });
}

// A lane is a result, and takes its pairs of samples out of a vector of them. Where the picture
// shrinks by more than half, the lanes reach further than that vector, and take turns.
HWY_INLINE void resample_across(const Band& from, const int* table, Taps taps, int columns,
                                Band& to) {
  static_assert(kBandRows == 4);
  const Ints ints;
  const hn::Rebind<int16_t, Ints> results;
  const auto lanes = static_cast<int>(hn::Lanes(ints));
  const int stride = round_up<int>(columns, kColumnPadding);
  for (int x = 0; x < columns; x += lanes) {
    const int* firsts = table + taps.firsts + x;
    for (int lane = 0; lane < lanes;) {
      const int first = firsts[lane];
      const auto places = hn::LoadU(ints, firsts) - hn::Set(ints, first);
      const auto indices = hn::IndicesFromVec(ints, places & hn::Set(ints, lanes - 1));
      const auto add = [&](hn::Vec<Ints> sums, int row, int tap) HWY_ATTR {
        const auto pairs = hn::BitCast(ints, hn::LoadU(Shorts(), &from[row][2 * (first + tap)]));
        const auto weights = hn::LoadU(ints, table + taps.weights + tap * stride + x);
        return add_pair_products(sums, hn::BitCast(Shorts(), hn::TableLookupLanes(pairs, indices)),
                                 hn::BitCast(Shorts(), weights));
      };
      auto sums0 = half_weight();
      auto sums1 = sums0;
      auto sums2 = sums0;
      auto sums3 = sums0;
      for (int tap = 0; tap < taps.count; ++tap) {
        sums0 = add(sums0, 0, tap);
        sums1 = add(sums1, 1, tap);
        sums2 = add(sums2, 2, tap);
        sums3 = add(sums3, 3, tap);
      }
      const auto store = [&](hn::Vec<Ints> sums, int row) HWY_ATTR {
        sums = hn::ShiftRight<kWeightBits>(sums);
        if (HWY_UNLIKELY(lane > 0)) {
          sums = hn::IfThenElse(places < hn::Zero(ints),
                                hn::PromoteTo(ints, hn::LoadU(results, &to[row][x])), sums);
        }
        hn::StoreU(hn::DemoteTo(results, sums), results, &to[row][x]);
      };
      store(sums0, 0);
      store(sums1, 1);
      store(sums2, 2);
      store(sums3, 3);
      if (HWY_LIKELY(firsts[lanes - 1] - first < lanes)) break;
      lane = static_cast<int>(hn::CountTrue(ints, places < hn::Set(ints, lanes)));
    }
  }
}

template <class From, class To>
HWY_NOINLINE void resample_bands(const CpuTask& task, Band& before, Band& after) {
  const auto launch = task.parameters_as<Launching>();
  const auto* planes = reinterpret_cast<const ResampledPlane*>(task.buffers[1]);
  const auto* table = reinterpret_cast<const int*>(task.buffers[2]);
  for_each_band(task, planes, [&](long frame, ResampledPlane plane, int top, int rows) HWY_ATTR {
    const auto* from =
        reinterpret_cast<const From*>(task.buffers[0] + frame * launch.from_stride + plane.from);
    auto* to = reinterpret_cast<To*>(task.buffers[4] + frame * launch.to_stride + plane.to.offset);
    const Taps down = plane.down[launch.is_interlaced];
    const int columns = plane.to.columns;
    if (down.count == 0 && plane.across.count == 0 && plane.widening == plane.narrowing) {
      for (int y = top; y < top + rows; ++y)
        std::memcpy(to + y * columns, from + y * plane.pitch, columns * sizeof(To));
      return;
    }
    for (int y = top; y < top + rows; ++y) {
      int16_t* HWY_RESTRICT row = before[y - top].data();
      if (down.count > 0) {
        resample_down(from + table[down.firsts + y] * plane.pitch,
                      plane.pitch << launch.is_interlaced, plane.from_columns, plane.widening,
                      table + down.weights + y * down.count, down.count, row);
        continue;
      }
      for_each_vector(Shorts(), plane.from_columns, [&](int x) HWY_ATTR {
        hn::StoreU(load_widened(from + y * plane.pitch + x, plane.from_columns, plane.widening),
                   Shorts(), row + x);
      });
    }
    if (plane.across.count > 0) resample_across(before, table, plane.across, columns, after);
    for (int y = top; y < top + rows; ++y) {
      const int16_t* row = (plane.across.count > 0 ? after : before)[y - top].data();
      const Thresholds<Words> thresholds(y, plane.narrowing, launch);
      for_each_vector(Shorts(), columns, [&](int x) HWY_ATTR {
        const auto words = hn::SaturatedAdd(
            hn::BitCast(Words(), flip_sign(hn::LoadU(Shorts(), row + x))), thresholds.at(x));
        const auto narrowed =
            sizeof(To) == 1 ? hn::ShiftRight<8>(words) : hn::ShiftRightSame(words, plane.narrowing);
        store_samples(hn::BitCast(Shorts(), narrowed), to + y * columns + x, columns);
      });
    }
  });
}

}  // namespace

void resample(const CpuTask& task) {
  // On the heap, so that only the threads that resample pay for it.
  thread_local std::vector<Band> bands(2);
  with_sample_types(task.parameters_as<Launching>(), [&](auto from, auto to) {
    resample_bands<decltype(from), decltype(to)>(task, bands[0], bands[1]);
  });
}

}  // namespace headrace::pictures::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::pictures {

HWY_EXPORT(resample);

void resample_on_cpu(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(resample)(task); }

}  // namespace headrace::pictures
#endif
