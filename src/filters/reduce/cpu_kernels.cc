// The reducing kernels with Highway. They give the bits of those in gpu_kernels.cl.

#include "filters/reduce/reducer.h"

#include <array>
#include <bit>
#include <cmath>
#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/reduce/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::reduce::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "backend/cpu/items.h"
#include "filters/arrays/cpu_samples.h"
#include "filters/reduce/moments.cl"

uint8_t* buffer_of(const CpuTask& task, size_t index) {
  return reinterpret_cast<uint8_t*>(task.buffers[index]);
}

// `seen` is 0 for the first frame, when the state has yet to be written.
template <int kStatistic, bool kSkips, class Tag>
HWY_INLINE void add_values(Tag tag, const double* values, double* state, size_t plane,
                           double seen) {
  const auto zero = hn::Zero(tag);
  const auto load = [&](int index) {
    return seen > 0 ? hn::LoadU(tag, state + index * plane) : zero;
  };
  const auto value = hn::LoadU(tag, values);
  const auto is_number = hn::Eq(value, value);
  const auto store = [&](int index, auto now, auto before) {
    hn::StoreU(kSkips ? hn::IfThenElse(is_number, now, before) : now, tag, state + index * plane);
  };
  const auto level = load(kLevel);
  const auto count_before = kSkips ? load(kCount) : hn::Set(tag, seen);
  const auto count = hn::Add(count_before, hn::Set(tag, 1));
  auto next = level;
  if constexpr (kStatistic == kSum) next = hn::Add(level, value);
  if constexpr (kStatistic == kMin || kStatistic == kMax) {
    const auto passes = kStatistic == kMin ? hn::Lt(value, level) : hn::Gt(value, level);
    next = hn::IfThenElse(hn::Or(passes, hn::Not(is_number)), value, level);
  }
  next = hn::IfThenElse(hn::Eq(count_before, zero), value, next);
  store(kLevel, next, level);
  if constexpr (kSkips) store(kCount, count, count_before);
  if constexpr (kStatistic == kStd) {
    const auto mean_before = load(kMeanAbove);
    const auto squares = load(kSquares);
    const auto above = hn::Sub(value, next);
    const auto apart = hn::Sub(above, mean_before);
    const auto share = kSkips ? hn::Div(hn::Set(tag, 1), count) : hn::Set(tag, 1 / (seen + 1));
    const auto mean = hn::Add(mean_before, hn::Mul(apart, share));
    store(kMeanAbove, mean, mean_before);
    store(kSquares, hn::Add(squares, hn::Mul(apart, hn::Sub(above, mean))), squares);
  }
}

template <int kStatistic, bool kSkips>
HWY_FLATTEN void add_run(const double* values, size_t count, double* state, size_t plane,
                         double seen) {
  const hn::ScalableTag<double> tag;
  size_t i = 0;
  for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag))
    add_values<kStatistic, kSkips>(tag, values + i, state + i, plane, seen);
  for (; i < count; ++i)
    add_values<kStatistic, kSkips>(hn::CappedTag<double, 1>(), values + i, state + i, plane, seen);
}

template <bool kSkips>
auto adder_for(int statistic) {
  return statistic == kStd   ? &add_run<kStd, kSkips>
         : statistic == kMin ? &add_run<kMin, kSkips>
         : statistic == kMax ? &add_run<kMax, kSkips>
                             : &add_run<kSum, kSkips>;
}

void accumulate(const CpuTask& task) {
  // The state of so many pixels stays in the first cache from frame to frame.
  constexpr size_t kRun = 1024;
  const auto& job = task.parameters_as<Reduction>();
  const auto add =
      job.skips != 0 ? adder_for<true>(job.statistic) : adder_for<false>(job.statistic);
  const auto widen = widener_for(job.type, job.has_gaps);
  const bool is_wide = job.type == static_cast<int>(SampleType::f64);
  const size_t end = task.end_row * job.columns;
  HWY_ALIGN std::array<double, kRun> wide;
  for (size_t first = task.first_row * job.columns; first < end; first += kRun) {
    const size_t count = std::min(kRun, end - first);
    for (int i = 0; i < job.frames; ++i) {
      const uint8_t* frame = buffer_of(task, 0) + i * job.stride;
      if (!is_wide) widen(frame, first, count, wide.data());
      add(is_wide ? reinterpret_cast<const double*>(frame) + first : wide.data(), count,
          reinterpret_cast<double*>(task.buffers[1]) + first,
          static_cast<size_t>(job.columns) * job.rows, job.seen + i);
    }
  }
}

void join(const CpuTask& task) {
  const auto job = task.parameters_as<Reduction>();
  for (size_t y = task.first_row; y < task.end_row; ++y) {
    for (int x = 0; x < job.columns; ++x) {
      join_pixel(reinterpret_cast<const double*>(task.buffers[0]),
                 reinterpret_cast<double*>(task.buffers[1]), x, static_cast<int>(y), job);
    }
  }
}

void finish(const CpuTask& task) {
  const auto job = task.parameters_as<Reduction>();
  for (size_t y = task.first_row; y < task.end_row; ++y) {
    for (int x = 0; x < job.result_columns; ++x) {
      finish_pixel(reinterpret_cast<const double*>(task.buffers[0]), buffer_of(task, 1),
                   buffer_of(task, 2), x, static_cast<int>(y), job);
    }
  }
}

using StripTag = hn::CappedTag<double, 8>;

// For a vector of results, whose values are `pitch` apart. NaN is passed over, and not counted.
void select_middle(const double* values, size_t count, size_t pitch, double* medians,
                   double* counts) {
  const StripTag tag;
  const auto one = hn::Set(tag, 1);
  const auto half = hn::Set(tag, 0.5);
  const auto infinity = hn::Set(tag, INFINITY);
  const auto largest = hn::Set(tag, 0x1p1023);
  auto all = hn::Zero(tag);
  auto low = infinity;
  auto high = hn::Neg(infinity);
  for (size_t i = 0; i < count; ++i) {
    const auto value = hn::LoadU(tag, values + i * pitch);
    all = hn::Add(all, hn::IfThenElseZero(hn::Eq(value, value), one));
    low = hn::IfThenElse(hn::Lt(value, low), value, low);
    high = hn::IfThenElse(hn::Gt(value, high), value, high);
  }
  const auto middle_rank = hn::Mul(all, half);
  for (auto is_open = hn::Lt(low, high); !hn::AllFalse(tag, is_open);) {
    const auto middle = hn::Add(hn::Mul(hn::Max(low, hn::Neg(largest)), half),
                                hn::Mul(hn::Min(high, largest), half));
    const auto pivot =
        hn::IfThenElse(hn::And(hn::Ge(middle, low), hn::Lt(middle, high)), middle, low);
    auto low_count = hn::Zero(tag);
    auto top_of_low = low;
    auto bottom_of_high = high;
    for (size_t i = 0; i < count; ++i) {
      const auto value = hn::LoadU(tag, values + i * pitch);
      const auto is_low = hn::Le(value, pivot);
      low_count = hn::Add(low_count, hn::IfThenElseZero(is_low, one));
      top_of_low = hn::Max(top_of_low, hn::IfThenElse(is_low, value, low));
      bottom_of_high = hn::Min(bottom_of_high, hn::IfThenElse(hn::Gt(value, pivot), value, high));
    }
    const auto is_even = hn::And(is_open, hn::Eq(low_count, middle_rank));
    low = hn::IfThenElse(hn::And(is_open, hn::Lt(low_count, middle_rank)), bottom_of_high,
                         hn::IfThenElse(is_even, top_of_low, low));
    high = hn::IfThenElse(hn::And(is_open, hn::Gt(low_count, middle_rank)), top_of_low,
                          hn::IfThenElse(is_even, bottom_of_high, high));
    is_open = hn::AndNot(is_even, hn::And(is_open, hn::Lt(low, high)));
  }
  const auto median = hn::IfThenElse(hn::Eq(low, high), low, hn::Mul(hn::Add(low, high), half));
  hn::StoreU(hn::Add(median, hn::Zero(tag)), tag, medians);
  hn::StoreU(all, tag, counts);
}

// Some results side by side in a row, with all their values as float64.
class Strip {
 public:
  explicit Strip(const CpuTask& task)
      : task_(task),
        job_(task.parameters_as<Reduction>()),
        depth_(static_cast<size_t>(job_.frames) * job_.bin_columns * job_.bin_rows),
        // An odd number of cache lines, so that a result's values fall in all of the cache's sets.
        width_(8 * (std::min<size_t>(kCachedValues / 8 / std::max<size_t>(depth_, 1), 32) | 1)),
        values_(std::max<size_t>(depth_, 1) * width_),
        line_(width_ * job_.bin_columns),
        wanted_(width_) {}

  int width() const { return static_cast<int>(width_); }

  void make_results(int x, int y) {
    const int count = std::min(width(), job_.result_columns - x);
    gather(x, y, count);
    std::array<double, 8> medians{};
    std::array<double, 8> counts{};
    const auto lanes = static_cast<int>(hn::Lanes(StripTag()));
    for (int i = 0; i < count; ++i) {
      if (i % lanes == 0)
        select_middle(values_.data() + i, depth_, width_, medians.data(), counts.data());
      const double found = counts[i % lanes];
      const bool has_median = found > 0 && (job_.skips != 0 || found == wanted_[i]);
      store_sample(buffer_of(task_, 2), static_cast<long>(y) * job_.result_columns + x + i,
                   job_.result_type, job_.marks_gaps, job_.spares_gap,
                   has_median ? medians[i % lanes] : no_value());
    }
  }

 private:
  static constexpr size_t kCachedValues = 1 << 15;

  // What is masked or lies outside the frame is NaN.
  void gather(int x, int y, int count) {
    const auto widen = widener_for(job_.type, job_.has_gaps);
    const size_t side = job_.bin_columns;
    const size_t length = std::min(count * side, job_.columns - x * side);
    const bool is_plain = side == 1 && job_.bin_rows == 1 && job_.has_mask == 0;
    if (!is_plain) std::ranges::fill(values_, no_value());
    std::ranges::fill(wanted_, is_plain ? job_.frames : 0);
    double* to = values_.data();
    for (int row = y * job_.bin_rows; row < end_of_bin(y, job_.bin_rows, job_.rows); ++row) {
      const size_t first = static_cast<size_t>(row) * job_.columns + x * side;
      for (int i = 0; i < job_.frames; ++i, to += side * width_) {
        widen(buffer_of(task_, 0) + i * job_.stride, first, length, is_plain ? to : line_.data());
        for (size_t at = 0, bin = 0; at < length && !is_plain; ++bin) {
          for (size_t column = 0; column < side && at < length; ++column, ++at) {
            if (job_.has_mask != 0 && buffer_of(task_, 1)[first + at] != 0) continue;
            to[column * width_ + bin] = line_[at];
            ++wanted_[bin];
          }
        }
      }
    }
  }

  const CpuTask& task_;
  Reduction job_;
  size_t depth_;
  size_t width_;
  std::vector<double> values_;
  std::vector<double> line_;
  std::vector<int> wanted_;  // how many values each result has, unless some are NaN
};

void median(const CpuTask& task) {
  Strip strip(task);
  for (size_t y = task.first_row; y < task.end_row; ++y) {
    for (int x = 0; x < static_cast<int>(task.columns); x += strip.width())
      strip.make_results(x, static_cast<int>(y));
  }
}

}  // namespace

std::vector<KernelCode> list_kernels() {
  constexpr Extent kGroup{64, 4};
  return {{nullptr, "accumulate", kGroup, accumulate, 2},
          {nullptr, "join", kGroup, join, 8},
          {nullptr, "finish", kGroup, finish, 8},
          {nullptr, "median", kGroup, median, 100}};
}

}  // namespace headrace::reduce::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::reduce {

HWY_EXPORT(list_kernels);

std::vector<KernelCode> kernel_codes() { return HWY_DYNAMIC_DISPATCH(list_kernels)(); }

}  // namespace headrace::reduce
#endif
