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

// Segments go down the frame, and each reaches some way further. The hardware does not foresee
// that, so each asks for a share of what lies ahead. It may lie past the frame, and is not read.
void fetch_ahead(const void* frame, size_t offset, size_t bytes) {
  constexpr size_t kAheadBytes = 1 << 18;
  const uintptr_t start = reinterpret_cast<uintptr_t>(frame) + offset + kAheadBytes;
  for (uintptr_t at = start; at < start + bytes; at += 64)
    __builtin_prefetch(reinterpret_cast<const void*>(at), 0, 2);  // NOLINT(*-no-int-to-ptr)
}

// Those rows in kFrames frames, which share the cost of reading the table.
template <class Sample, class Real, bool kHasGaps, int kFrames>
void multiply_rows(const CpuTask& task, int first_frame, size_t first_row, size_t end_row) {
  const ProductParameters parameters = task.parameters_as<ProductParameters>();
  const Strides& strides = parameters.strides;
  const auto* row_starts = reinterpret_cast<const int32_t*>(task.buffers[1]);
  const auto* columns = reinterpret_cast<const int32_t*>(task.buffers[2]);
  const auto* weights = reinterpret_cast<const Real*>(task.buffers[3]);
  const auto* totals = reinterpret_cast<const Real*>(task.buffers[4]);
  const ptrdiff_t weight_step = parameters.has_row_weights != 0 ? 0 : 1;
  std::array<const Sample*, kFrames> from;
  for (int i = 0; i < kFrames; ++i)
    from[i] = reinterpret_cast<const Sample*>(task.buffers[0] + (first_frame + i) * strides.from);

  // The bytes of the frame from the first row's start to the last one's, shared among the rows.
  size_t offset = 0;
  size_t share = 0;
  if (row_starts[end_row - 1] < row_starts[end_row]) {
    const int32_t first = columns[row_starts[first_row]];
    offset = first * sizeof(Sample);
    share = std::max(columns[row_starts[end_row - 1]] - first, 0) * sizeof(Sample) / kTileValues;
  }

  for (size_t row = first_row; row < end_row; ++row, offset += share) {
    const int32_t end = row_starts[row + 1];
    for (int i = 0; i < kFrames; ++i) fetch_ahead(from[i], offset, std::min<size_t>(share, 512));
    std::array<SumPair<Real>, kFrames> pairs{};
    const Real* weight = weights + (weight_step == 0 ? row : row_starts[row]);
    for (int32_t entry = row_starts[row]; entry < end; ++entry, weight += weight_step) {
      for (int i = 0; i < kFrames; ++i) {
        const Sample sample = from[i][columns[entry]];
        if constexpr (std::is_same_v<Sample, SumPair<Real>>) {
          pairs[i].sum += sample.sum;
          pairs[i].remaining += sample.remaining;
        } else if (!kHasGaps || !is_gap(sample)) {
          pairs[i].sum += *weight * static_cast<Real>(sample);
          if (kHasGaps) pairs[i].remaining += std::abs(*weight);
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
