// The remapping kernels with Highway.

#include "filters/remap/stage.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "filters/remap/parameters.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/remap/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::remap::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
const T* table(const CpuTask& task, size_t index) {
  return reinterpret_cast<const T*>(task.buffers[index]);
}

template <class T>
const T* frame_in(const CpuTask& task, const Strides& strides, int frame) {
  return reinterpret_cast<const T*>(task.buffers.front() + frame * strides.from);
}

template <class T>
T* frame_out(const CpuTask& task, const Strides& strides, int frame) {
  return reinterpret_cast<T*>(task.buffers.back() + frame * strides.to);
}

// The lines of one tile of a FetchPlan, asked for a few at a time so that the work goes on
// meanwhile.
template <class T, int kFrames>
struct Fetcher {
  HWY_INLINE void step() {
    for (ptrdiff_t left = std::min(lines_per_step, end - line); left > 0; --left, ++line) {
      for (int i = 0; i < kFrames; ++i)
        __builtin_prefetch(frames + i * stride + *line * sizeof(T), 0, 1);
    }
  }

  const std::byte* frames;
  ptrdiff_t stride;
  const int32_t* line;
  const int32_t* end;
  ptrdiff_t lines_per_step;
};

// Calls visit(frame, begin, end, fetcher) for the values of each of the task's tiles, in frames
// [first, last) taken kFrames at a time. `visit` steps the fetcher once for each `values_per_step`.
template <class T, int kFrames, class Visit>
HWY_INLINE void for_each_tile(const CpuTask& task, const Strides& strides, int first, int last,
                              size_t values_per_step, const Visit& visit) {
  const auto* plan = table<int32_t>(task, task.buffers.size() - 2);
  // A band's part of the table stays in a core's cache from frame to frame.
  constexpr size_t kBandTiles = 32;
  for (size_t top = task.first_row; top < task.end_row; top += kBandTiles) {
    const size_t bottom = std::min(top + kBandTiles, task.end_row);
    for (int frame = first; frame < last; frame += kFrames) {
      for (size_t tile = top; tile < bottom; ++tile) {
        const bool turns = tile + 1 == bottom;
        const size_t next_tile = turns ? top : tile + 1;
        const int next_frame = turns && frame + kFrames < last ? frame + kFrames : frame;
        const size_t lines = plan[next_tile + 1] - plan[next_tile];
        const size_t begin = tile * kTileValues;
        visit(
            frame, begin, std::min<size_t>(begin + kTileValues, strides.count),
            Fetcher<T, kFrames>{frame_in<std::byte>(task, strides, next_frame), strides.from,
                                plan + plan[next_tile], plan + plan[next_tile + 1],
                                static_cast<ptrdiff_t>(lines * values_per_step / kTileValues + 1)});
      }
    }
  }
}

// The compiler vectorises these loops for each instruction set.
template <class From, class To, bool kHasGaps>
void convert(const CpuTask& task) {
  const Strides& strides = task.parameters_as<ConvertParameters>().strides;
  const size_t end = std::min<size_t>(task.end_row * kTileValues, strides.count);
  for (int frame = 0; frame < strides.frames; ++frame) {
    const From* HWY_RESTRICT from = frame_in<From>(task, strides, frame);
    To* HWY_RESTRICT to = frame_out<To>(task, strides, frame);
    for (size_t at = task.first_row * kTileValues; at < end; ++at) {
      if constexpr (std::is_integral_v<To>) {
        using Limits = std::numeric_limits<To>;
        const auto least = static_cast<From>(Limits::min());
        const auto most = static_cast<From>(Limits::max());
        to[at] = static_cast<To>(kHasGaps ? round_with_gaps(from[at], least, most)
                                          : round_into(from[at], least, most));
      } else {
        const auto value = static_cast<To>(from[at]);
        to[at] = kHasGaps && is_gap(from[at]) ? gap_value<To>() : value;
      }
    }
  }
}

template <class T, bool kToReal>
void convert_any(const CpuTask& task) {
  const auto& parameters = task.parameters_as<ConvertParameters>();
  visit_sample_type(static_cast<SampleType>(parameters.type), [&](auto other) {
    using From = std::conditional_t<kToReal, decltype(other), T>;
    using To = std::conditional_t<kToReal, T, decltype(other)>;
    // Between reals, NaN stays NaN anyway.
    constexpr bool kMarksGaps = std::is_integral_v<decltype(other)>;
    return parameters.has_gaps != 0 ? &convert<From, To, kMarksGaps> : &convert<From, To, false>;
  })(task);
}

// The vector forms of parameters.h's mix_taps().
template <class D, class V = hn::Vec<D>>
HWY_INLINE V mix(D d, V first, V second, V fraction) {
  const V mixed =
      hn::Add(hn::Mul(hn::Sub(hn::Set(d, 1), fraction), first), hn::Mul(fraction, second));
  return hn::IfThenElse(hn::Eq(fraction, hn::Zero(d)), first, mixed);
}

template <class D, class Tap, class V = hn::Vec<D>>
HWY_INLINE V mix_four(D d, const Tap& tap, V fraction) {
  const V sixth = hn::Set(d, hn::TFromD<D>{1} / 6);
  const auto inner = [&](V f) HWY_ATTR {
    const V slope = hn::Sub(hn::Mul(hn::Set(d, 3), f), hn::Set(d, 6));
    return hn::Mul(hn::Add(hn::Mul(hn::Mul(f, f), slope), hn::Set(d, 4)), sixth);
  };
  const auto outer = [&](V f) HWY_ATTR { return hn::Mul(hn::Mul(hn::Mul(f, f), f), sixth); };
  const V rest = hn::Sub(hn::Set(d, 1), fraction);
  const V sum = hn::Add(hn::Mul(outer(rest), tap(0)), hn::Mul(inner(fraction), tap(1)));
  return hn::Add(hn::Add(sum, hn::Mul(inner(rest), tap(2))), hn::Mul(outer(fraction), tap(3)));
}

template <class D>
HWY_INLINE hn::Vec<D> gather(D d, const hn::TFromD<D>* base, const int32_t* places) {
  const auto narrow = hn::LoadU(hn::Rebind<int32_t, D>(), places);
  if constexpr (sizeof(*base) == 4) {
    return hn::GatherIndex(d, base, narrow);
  } else {
    return hn::GatherIndex(d, base, hn::PromoteTo(hn::RebindToSigned<D>(), narrow));
  }
}

// The two doubles at every second place. Plain loads of pairs are twice as fast as gathers.
template <class D>
HWY_INLINE hn::Vec<D> load_pairs(D d, const double* base, const int32_t* places) {
  if constexpr (hn::MaxLanes(D()) == 2) {
    return hn::LoadU(d, base + *places);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_pairs(half, base, places + hn::Lanes(half)),
                       load_pairs(half, base, places));
  }
}

template <int kTaps, class D, class V = hn::Vec<D>>
HWY_INLINE V sample(D d, const hn::TFromD<D>* frame, ptrdiff_t pitch, const int32_t* places, V down,
                    V across) {
  if constexpr (kTaps == 1) {
    return gather(d, frame, places);
  } else if constexpr (kTaps == 4) {
    const auto column = [&](int i) HWY_ATTR {
      return mix_four(
          d, [&](int j) HWY_ATTR { return gather(d, frame + j * pitch + i, places); }, down);
    };
    return mix_four(d, column, across);
  } else if constexpr (sizeof(*frame) == 8 && !HWY_HAVE_SCALABLE) {
    const V upper_even = load_pairs(d, frame, places);
    const V upper_odd = load_pairs(d, frame, places + 1);
    const V lower_even = load_pairs(d, frame + pitch, places);
    const V lower_odd = load_pairs(d, frame + pitch, places + 1);
    return mix(d,
               mix(d, hn::InterleaveLower(d, upper_even, upper_odd),
                   hn::InterleaveLower(d, lower_even, lower_odd), down),
               mix(d, hn::InterleaveUpper(d, upper_even, upper_odd),
                   hn::InterleaveUpper(d, lower_even, lower_odd), down),
               across);
  } else {
    return mix(d, mix(d, gather(d, frame, places), gather(d, frame + pitch, places), down),
               mix(d, gather(d, frame + 1, places), gather(d, frame + pitch + 1, places), down),
               across);
  }
}

// A result that has met a gap is NaN. Those are few, and are made again one by one.
template <class T>
HWY_NOINLINE void mend_gaps(const CpuTask& task, const T* from, T* to, size_t begin, size_t end) {
  const int pitch = task.parameters_as<ResampleParameters>().pitch;
  const hn::ScalableTag<T> d;
  for (size_t first = begin; first < end; first += hn::Lanes(d)) {
    const size_t last = first + hn::Lanes(d);
    if (last <= end && hn::AllTrue(d, hn::Eq(hn::LoadU(d, to + first), hn::LoadU(d, to + first))))
      continue;
    for (size_t at = first; at < std::min(last, end); ++at) {
      const T across = table<T>(task, 3)[at];
      if (!is_gap(to[at]) || across < 0) continue;
      to[at] = sample_past_gaps(from + table<int32_t>(task, 1)[at], pitch, table<T>(task, 2)[at],
                                across);
    }
  }
}

// The table is padded to whole tiles, so the last vector may be read whole.
template <class T, int kTaps>
HWY_FLATTEN void resample_with(const CpuTask& task) {
  const ResampleParameters parameters = task.parameters_as<ResampleParameters>();
  const Strides& strides = parameters.strides;
  const auto* places = table<int32_t>(task, 1);
  const T* downs = table<T>(task, 2);
  const T* acrosses = table<T>(task, 3);
  const T fill = *table<T>(task, 4);
  const hn::ScalableTag<T> d;
  const size_t lanes = hn::Lanes(d);
  for_each_tile<T, 1>(
      task, strides, 0, strides.frames, lanes,
      [&](int frame, size_t begin, size_t end, auto fetcher) HWY_ATTR {
        const T* from = frame_in<T>(task, strides, frame);
        T* to = frame_out<T>(task, strides, frame);
        const auto vector_at = [&](size_t at) HWY_ATTR {
          fetcher.step();
          const auto across = hn::LoadU(d, acrosses + at);
          const auto unread = hn::IfThenElse(hn::Eq(across, hn::Set(d, T{kFilled})),
                                             hn::Set(d, fill), hn::Set(d, gap_value<T>()));
          return hn::IfThenElse(hn::Lt(across, hn::Zero(d)), unread,
                                sample<kTaps>(d, from, parameters.pitch, places + at,
                                              hn::LoadU(d, downs + at), across));
        };
        size_t at = begin;
        for (; at + lanes <= end; at += lanes) hn::StoreU(vector_at(at), d, to + at);
        if (at < end) {
          std::array<T, hn::MaxLanes(hn::ScalableTag<T>())> last;
          hn::StoreU(vector_at(at), d, last.data());
          std::copy_n(last.data(), end - at, to + at);
        }
        if (kTaps == 2 && parameters.has_gaps != 0) mend_gaps(task, from, to, begin, end);
      });
}

template <class T>
void resample(const CpuTask& task) {
  const int taps = task.parameters_as<ResampleParameters>().taps;
  if (taps == 1) return resample_with<T, 1>(task);
  return taps == 2 ? resample_with<T, 2>(task) : resample_with<T, 4>(task);
}

template <class T>
void resample_edges(const CpuTask& task) {
  const auto& parameters = task.parameters_as<ResampleParameters>();
  const Strides& strides = parameters.strides;
  const size_t end = std::min<size_t>(task.end_row * kTileValues, strides.count);
  for (int frame = 0; frame < strides.frames; ++frame) {
    for (size_t at = task.first_row * kTileValues; at < end; ++at) {
      const EdgeSite* site = table<EdgeSite>(task, 1) + at;
      frame_out<T>(task, strides, frame)[site->target] = sample_at_edge(
          frame_in<T>(task, strides, frame), site, parameters.taps, parameters.pitch,
          parameters.has_gaps, table<T>(task, 2)[at], table<T>(task, 3)[at], *table<T>(task, 4));
    }
  }
}

// `lines` has what stands at each distance from the output, from -kSplineReach on.
template <class T>
void filter_line(const std::array<const T*, 2 * kSplineReach + 1>& lines, const T* weights,
                 size_t count, T* to) {
  const auto store_at = [&](auto d, size_t at) HWY_ATTR {
    auto sum = hn::Zero(d);
    for (int distance = kSplineReach; distance > 0; --distance) {
      const auto pair = hn::Add(hn::LoadU(d, lines[kSplineReach - distance] + at),
                                hn::LoadU(d, lines[kSplineReach + distance] + at));
      sum = hn::Add(sum, hn::Mul(hn::Set(d, weights[distance]), pair));
    }
    hn::StoreU(
        hn::Add(sum, hn::Mul(hn::Set(d, weights[0]), hn::LoadU(d, lines[kSplineReach] + at))), d,
        to + at);
  };
  const hn::ScalableTag<T> d;
  size_t at = 0;
  for (; at + hn::Lanes(d) <= count; at += hn::Lanes(d)) store_at(d, at);
  for (; at < count; ++at) store_at(hn::CappedTag<T, 1>(), at);
}

template <class T>
void spline_filter(const CpuTask& task) {
  const auto& parameters = task.parameters_as<SplineParameters>();
  const auto* sources = table<int32_t>(task, 1);
  const T* weights = table<T>(task, 2);
  const T fill = weights[kSplineReach + 1];
  // Along a row, the row with its borders; down a column, a row of the fill value.
  std::vector<T> spare(parameters.to_columns + 2 * kSplineReach, fill);
  std::array<const T*, 2 * kSplineReach + 1> lines{};
  for (int frame = 0; frame < parameters.strides.frames; ++frame) {
    const T* from = frame_in<T>(task, parameters.strides, frame);
    for (size_t y = task.first_row; y < task.end_row; ++y) {
      if (parameters.along_rows != 0) {
        const T* row = from + y * parameters.from_columns;
        for (size_t i = 0; i < spare.size(); ++i)
          spare[i] = sources[i] < 0 ? fill : row[sources[i]];
        for (size_t i = 0; i < lines.size(); ++i) lines[i] = &spare[i];
      } else {
        for (size_t i = 0; i < lines.size(); ++i) {
          lines[i] =
              sources[y + i] < 0 ? spare.data() : from + sources[y + i] * parameters.from_columns;
        }
      }
      filter_line(lines, weights, parameters.to_columns,
                  frame_out<T>(task, parameters.strides, frame) + y * parameters.to_columns);
    }
  }
}

template <class T>
void split_present(const CpuTask& task) {
  const GapParameters parameters = task.parameters_as<GapParameters>();
  const T* from = table<T>(task, 0);
  const auto* mask = table<uint8_t>(task, 1);
  auto* values = reinterpret_cast<T*>(task.buffers[2]);
  auto* absent = reinterpret_cast<T*>(task.buffers[3]);
  const size_t end = std::min<size_t>(task.end_row * kTileValues, parameters.count);
  for (size_t at = task.first_row * kTileValues; at < end; ++at) {
    const bool is_absent = (parameters.has_gaps != 0 && is_gap(from[at])) ||
                           (parameters.has_mask != 0 && mask[at] != 0);
    values[at] = is_absent ? 0 : from[at];
    absent[at] = is_absent ? 1 : 0;
  }
}

template <class T>
void join_present(const CpuTask& task) {
  const T* cubic = table<T>(task, 0);
  const T* lost = table<T>(task, 1);
  auto* to = reinterpret_cast<T*>(task.buffers[2]);
  const size_t end =
      std::min<size_t>(task.end_row * kTileValues, task.parameters_as<GapParameters>().count);
  for (size_t at = task.first_row * kTileValues; at < end; ++at)
    to[at] = cubic_or_bilinear(cubic[at], lost[at], to[at]);
}

// Rows differ in length, so the lanes are frames: each entry is fetched once for all of them.
template <class T, int kFrames>
HWY_FLATTEN void multiply_frames(const CpuTask& task, int first, int last) {
  const Strides strides = task.parameters_as<Strides>();
  const auto* row_starts = table<int32_t>(task, 1);
  const auto* columns = table<int32_t>(task, 2);
  const T* weights = table<T>(task, 3);
  for_each_tile<T, kFrames>(task, strides, first, last, 1,
                            [&](int frame, size_t begin, size_t end, auto fetcher) HWY_ATTR {
                              std::array<const T*, kFrames> from;
                              for (int i = 0; i < kFrames; ++i)
                                from[i] = frame_in<T>(task, strides, frame + i);
                              for (size_t row = begin; row < end; ++row) {
                                fetcher.step();
                                std::array<T, kFrames> sums{};
                                for (int32_t entry = row_starts[row]; entry < row_starts[row + 1];
                                     ++entry) {
                                  for (int i = 0; i < kFrames; ++i)
                                    sums[i] += weights[entry] * from[i][columns[entry]];
                                }
                                for (int i = 0; i < kFrames; ++i)
                                  frame_out<T>(task, strides, frame + i)[row] = sums[i];
                              }
                            });
}

template <class T>
void multiply(const CpuTask& task) {
  const int frames = task.parameters_as<Strides>().frames;
  multiply_frames<T, 4>(task, 0, frames / 4 * 4);
  multiply_frames<T, 1>(task, frames / 4 * 4, frames);
}

template <class T>
CpuFunction function_of(Step step) {
  switch (step) {
    case Step::to_real: return convert_any<T, true>;
    case Step::from_real: return convert_any<T, false>;
    case Step::resample: return resample<T>;
    case Step::resample_edges: return resample_edges<T>;
    case Step::spline_filter: return spline_filter<T>;
    case Step::split_present: return split_present<T>;
    case Step::join_present: return join_present<T>;
    case Step::multiply_samples: return multiply_samples<T>;
    case Step::multiply: break;
  }
  return multiply<T>;
}

}  // namespace

CpuFunction choose_function(Step step, SampleType real) {
  return real == SampleType::f64 ? function_of<double>(step) : function_of<float>(step);
}

}  // namespace headrace::remap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::remap {

HWY_EXPORT(choose_function);

CpuFunction cpu_function(Step step, SampleType real) {
  return HWY_DYNAMIC_DISPATCH(choose_function)(step, real);
}

}  // namespace headrace::remap
#endif
