#pragma once

#include "engine/operator.h"
#include "filters/denoise/kernels/kernels.h"

namespace headrace::denoise {

// Planes of one size, and what is kept for them on the device.
struct PlaneGroup {
  Framing framing;
  size_t offset = 0;  // in a frame
  bool is_chroma = false;
  Address ring;
  Address residuals;

  const Planes& planes() const { return framing.planes; }
  // Of one picture.
  size_t residual_bytes() const {
    return size_t{kNeighbours} * planes().count * planes().rows * planes().stride;
  }
};

using Histogram = std::array<int32_t, kBins>;
using Histograms = std::array<Histogram, kHistograms>;

// Moves each picture's neighbours onto it, and surveys what is left between them. A picture is a
// frame or, in interlaced video, a field. They are counted from the first of the window's frame 0.
class Aligner {
 public:
  Aligner(const StreamFormat& format, int max_batch, const KernelSet& kernels);

  // Without alpha.
  const std::vector<PlaneGroup>& groups() const { return groups_; }
  int pictures_per_frame() const { return per_frame_; }
  Framing framing_of(const PlaneGroup& group, int64_t picture) const;

  // Before each sequence.
  void reset() { taken_ = 0; }
  // Makes the residuals, which hold until the next call. The batches must come in order.
  Batch align(const Window& input, int64_t first, int count);
  // For each picture, and then each group. It waits for the device.
  std::vector<Histograms> survey(const Batch& batch) const;

 private:
  void take(const Window& input, int64_t first, int64_t end);
  void search(const Batch& batch) const;
  int slot_of(const Window& input, int64_t picture) const;

  const KernelSet& kernels_;
  int per_frame_;
  bool is_bottom_first_;
  int slots_;
  int survey_parts_;
  std::vector<PlaneGroup> groups_;
  // From the first plane up.
  std::vector<PaddedPlane> levels_;
  std::vector<Address> pyramid_;
  std::vector<Address> vectors_;
  Address histograms_;
  int64_t taken_ = 0;  // pictures of the sequence that have been put in the ring
};

}  // namespace headrace::denoise
