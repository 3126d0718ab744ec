// The CPU's form of the kernel multiply_samples.

#include <array>
#include <cmath>

#include "filters/remap/stage.h"

namespace headrace::remap {
namespace {

template <class Real>
struct SumPair {
  Real sum = 0;
  Real remaining = 0;  // of the weights
};

// Segments come in the order of their first samples, and each reaches some way down the frame. The
// hardware does not foresee that, so each asks for its share of what lies further on.
template <class Sample>
void fetch_beyond(const Sample* frame, int32_t first, int32_t next_first) {
  constexpr uintptr_t kAheadBytes = 1 << 18;
  constexpr uintptr_t kMaxBytes = 1024;
  const uintptr_t start = reinterpret_cast<uintptr_t>(frame + first) + kAheadBytes;
  const uintptr_t bytes = std::max(next_first - first, 0) * sizeof(Sample);
  for (uintptr_t at = 0; at < std::min(bytes, kMaxBytes); at += 64) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the frame, and is not read
    __builtin_prefetch(reinterpret_cast<const void*>(start + at), 0, 2);
  }
}

// The task's rows in kFrames frames, which share the cost of reading the table.
template <class Sample, class Real, bool kHasGaps, int kFrames>
void multiply_rows(const CpuTask& task, int first_frame, size_t first_row, size_t end_row) {
  const ProductParameters parameters = task.parameters_as<ProductParameters>();
  const Strides& strides = parameters.strides;
  const auto* row_starts = reinterpret_cast<const int32_t*>(task.buffers[1]);
  const auto* columns = reinterpret_cast<const int32_t*>(task.buffers[2]);
  const auto* weights = reinterpret_cast<const Real*>(task.buffers[3]);
  const auto* totals = reinterpret_cast<const Real*>(task.buffers[4]);
  std::array<const Sample*, kFrames> from;
  for (int i = 0; i < kFrames; ++i)
    from[i] = reinterpret_cast<const Sample*>(task.buffers[0] + (first_frame + i) * strides.from);

  for (size_t row = first_row; row < end_row; ++row) {
    const int32_t end = row_starts[row + 1];
    for (int i = 0; i < kFrames && end < row_starts[end_row]; ++i)
      fetch_beyond(from[i], columns[row_starts[row]], columns[end]);
    std::array<SumPair<Real>, kFrames> pairs{};
    for (int32_t entry = row_starts[row]; entry < end; ++entry) {
      for (int i = 0; i < kFrames; ++i) {
        const Sample sample = from[i][columns[entry]];
        if constexpr (std::is_same_v<Sample, SumPair<Real>>) {
          pairs[i].sum += sample.sum;
          pairs[i].remaining += sample.remaining;
        } else if (!kHasGaps || !is_gap(sample)) {
          pairs[i].sum += weights[entry] * static_cast<Real>(sample);
          if (kHasGaps) pairs[i].remaining += std::abs(weights[entry]);
        }
      }
    }
    for (int i = 0; i < kFrames; ++i) {
      auto* to = reinterpret_cast<Real*>(task.buffers[5] + (first_frame + i) * strides.to);
      if (!kHasGaps) {
        to[row] = pairs[i].sum;
      } else if (parameters.is_last != 0) {
        to[row] = scaled_to_total(pairs[i].sum, pairs[i].remaining, totals[row]);
      } else {
        to[2 * row] = pairs[i].sum;
        to[2 * row + 1] = pairs[i].remaining;
      }
    }
  }
}

// A tile's part of the table stays in the cache from one pair of frames to the next.
template <class Sample, class Real, bool kHasGaps>
void multiply_tiles(const CpuTask& task) {
  const Strides strides = task.parameters_as<ProductParameters>().strides;
  for (size_t tile = task.first_row; tile < task.end_row; ++tile) {
    const size_t first = tile * kTileValues;
    const size_t end = std::min<size_t>(first + kTileValues, strides.count);
    int frame = 0;
    for (; frame + 2 <= strides.frames; frame += 2)
      multiply_rows<Sample, Real, kHasGaps, 2>(task, frame, first, end);
    if (frame < strides.frames) multiply_rows<Sample, Real, kHasGaps, 1>(task, frame, first, end);
  }
}

}  // namespace

template <class Real>
void multiply_samples(const CpuTask& task) {
  const auto& parameters = task.parameters_as<ProductParameters>();
  if (parameters.type == kPairs) return multiply_tiles<SumPair<Real>, Real, true>(task);
  visit_sample_type(static_cast<SampleType>(parameters.type), [&](auto zero) {
    using Sample = decltype(zero);
    if (parameters.has_gaps != 0) return multiply_tiles<Sample, Real, true>(task);
    multiply_tiles<Sample, Real, false>(task);
  });
}

template void multiply_samples<float>(const CpuTask& task);
template void multiply_samples<double>(const CpuTask& task);

}  // namespace headrace::remap
