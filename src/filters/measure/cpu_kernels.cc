// The measuring kernels with Highway. They give the bits of those in gpu_kernels.cl.

#include "filters/measure/meter.h"

#include <array>
#include <bit>
#include <cmath>
#include <tuple>

#include "base/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/measure/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::measure::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "backend/cpu/items.h"
#include "filters/arrays/cpu_samples.h"

struct Item : ItemPlace {
  static int lanes() { return 1; }
#include "filters/measure/tallies.cl"
};

// `band` holds the values of the runs' rows, `pitch` apart, and may be read a vector past a run.
HWY_FLATTEN Tally tally_of(std::span<const PixelRun> runs, const double* band, size_t pitch) {
  const hn::CappedTag<double, kSums> tag;
  const auto one = hn::Set(tag, 1);
  const auto step = hn::Set(tag, kSums);
  std::array<double, kSums> sums;
  std::array<double, kSums> sums_by_x;
  std::array<double, kSums> sums_by_y;
  auto count = hn::Zero(tag);
  auto least = hn::Set(tag, INFINITY);
  auto greatest = hn::Neg(least);
  for (int lane = 0; lane < kSums; lane += static_cast<int>(hn::Lanes(tag))) {
    const auto lanes = hn::Iota(tag, lane);
    auto sum = hn::Zero(tag);
    auto sum_by_x = sum;
    auto sum_by_y = sum;
    for (const PixelRun& run : runs) {
      const double* row = band + run.row % kBandRows * pitch;
      const auto y = hn::Set(tag, run.row);
      const auto end = hn::Set(tag, run.first + run.count);
      auto x = hn::Add(hn::Set(tag, run.first), lanes);
      for (int at = run.first + lane; at < run.first + run.count; at += kSums) {
        const auto loaded = hn::LoadU(tag, row + at);
        const auto counts = hn::And(hn::Lt(x, end), hn::Eq(loaded, loaded));
        const auto value = hn::IfThenElseZero(counts, loaded);
        count = hn::Add(count, hn::IfThenElseZero(counts, one));
        sum = hn::Add(sum, value);
        sum_by_x = hn::Add(sum_by_x, hn::Mul(value, x));
        sum_by_y = hn::Add(sum_by_y, hn::Mul(value, y));
        least = hn::IfThenElse(counts, hn::Min(least, value), least);
        greatest = hn::IfThenElse(counts, hn::Max(greatest, value), greatest);
        x = hn::Add(x, step);
      }
    }
    hn::StoreU(sum, tag, &sums[lane]);
    hn::StoreU(sum_by_x, tag, &sums_by_x[lane]);
    hn::StoreU(sum_by_y, tag, &sums_by_y[lane]);
  }
  return {hn::GetLane(hn::SumOfLanes(tag, count)), Item::total_of(sums.data()),
          Item::total_of(sums_by_x.data()),        Item::total_of(sums_by_y.data()),
          hn::GetLane(hn::MinOfLanes(tag, least)), hn::GetLane(hn::MaxOfLanes(tag, greatest))};
}

// It takes the bands that start in its rows.
void tally(const CpuTask& task) {
  const auto& job = task.parameters_as<Tallying>();
  const auto* runs = reinterpret_cast<const PixelRun*>(task.buffers[1]);
  const auto* patches = reinterpret_cast<const Patch*>(task.buffers[2]);
  const auto* bands = reinterpret_cast<const Band*>(task.buffers[3]);
  auto* tallies = reinterpret_cast<Tally*>(task.buffers[4]);
  const auto widen = widener_for(job.type, job.has_gaps);
  const size_t pitch = job.columns;
  thread_local std::vector<double> wide;
  wide.resize(std::min(kBandRows, job.rows) * pitch + kSums);
  for (auto top = round_up<size_t>(task.first_row, kBandRows); top < task.end_row;
       top += kBandRows) {
    const Band band = bands[top / kBandRows];
    const size_t rows = std::min<size_t>(kBandRows, job.rows - top);
    const bool is_wide =
        job.type == static_cast<int>(SampleType::f64) && (job.rows - top - rows) * pitch >= kSums;
    for (int i = 0; i < job.frames; ++i) {
      const auto* frame = reinterpret_cast<const uint8_t*>(task.buffers[0] + i * job.stride);
      for (size_t row = 0; row < rows && !is_wide; ++row) {
        widen(frame, (top + row) * pitch + band.left, band.right - band.left,
              &wide[row * pitch + band.left]);
      }
      const double* values =
          is_wide ? reinterpret_cast<const double*>(frame) + top * pitch : wide.data();
      for (const Patch& patch : std::span(patches + band.first_patch, patches + band.end_patch)) {
        tallies[static_cast<size_t>(i) * job.patches + patch.tally] =
            tally_of({runs + patch.first_run, runs + patch.end_run}, values, pitch);
      }
    }
  }
}

}  // namespace

std::vector<KernelCode> list_kernels() {
  return {{nullptr, "tally", {64, 1}, tally, 2},
          DESCRIBE(merge, scalars, 100),
          DESCRIBE(finish, scalars, 100)};
}

}  // namespace headrace::measure::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::measure {

HWY_EXPORT(list_kernels);

std::vector<KernelCode> kernel_codes() { return HWY_DYNAMIC_DISPATCH(list_kernels)(); }

}  // namespace headrace::measure
#endif
