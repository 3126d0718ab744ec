#include <algorithm>
#include <array>
#include <cstring>

#include "filters/format/converter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/format/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::pictures::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "filters/common/cpu_rows.h"

template <class From, class To>
HWY_NOINLINE void mix_bands(const CpuTask& task) {
  using Ints = hn::CappedTag<int32_t, 16>;
  const Ints ints;
  const auto launch = task.parameters_as<Launching>();
  const auto* planes = reinterpret_cast<const MixedPlane*>(task.buffers[1]);
  for_each_band(task, planes, [&](long frame, MixedPlane plane, int top, int rows) HWY_ATTR {
    const std::byte* source = task.buffers[0] + frame * launch.from_stride;
    auto* to = reinterpret_cast<To*>(task.buffers[2] + frame * launch.to_stride + plane.to.offset);
    const int columns = plane.to.columns;
    for (int y = top; y < top + rows; ++y) {
      const Thresholds<Ints> thresholds(y, plane.fraction_bits, launch);
      for_each_vector(ints, columns, [&](int x) HWY_ATTR {
        auto sums = hn::Set(ints, plane.bias) + thresholds.at(x);
        auto fine_sums = hn::Zero(ints);
        for (int part = 0; part < plane.count; ++part) {
          const auto* from = reinterpret_cast<const From*>(source + plane.sources[part]);
          const auto values = hn::Min(load_samples(ints, from + y * columns + x, columns),
                                      hn::Set(ints, plane.from_max));
          sums += values * hn::Set(ints, plane.weights[part]);
          fine_sums += values * hn::Set(ints, plane.fine_weights[part]);
        }
        sums = hn::ShiftRightSame(sums + hn::ShiftRight<kFineBits>(fine_sums), plane.fraction_bits);
        store_samples(hn::Min(hn::Max(sums, hn::Zero(ints)), hn::Set(ints, plane.to_max)),
                      to + y * columns + x, columns);
      });
    }
  });
}

}  // namespace

void mix(const CpuTask& task) {
  with_sample_types(task.parameters_as<Launching>(),
                    [&](auto from, auto to) { mix_bands<decltype(from), decltype(to)>(task); });
}

}  // namespace headrace::pictures::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::pictures {

HWY_EXPORT(mix);

void mix_on_cpu(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(mix)(task); }

}  // namespace headrace::pictures
#endif
