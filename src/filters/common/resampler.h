#pragma once

#include "filters/common/picture_operator.h"
#include "filters/common/weights.h"

namespace headrace::pictures {

// Where the first chroma sample lies, in luma samples from the first of those. Untagged chroma is
// sited left, as players take it.
std::pair<double, double> chroma_offset(const VideoFormat& video);

struct Resampling {
  Interpolation kernel = Interpolation::spline36;
  bool dithers = false;
  // If set, the result is cut out from this column and row on, and not scaled.
  std::optional<std::pair<int, int>> corner;
};

// Gives each plane of a picture another size, siting or depth. Bits are added or dropped by shifts.
class Resampler {
 public:
  // The two formats have as many planes as each other.
  Resampler(const StreamFormat& from, const StreamFormat& to, const Resampling& how,
            Compute& compute);

  void run(const Batch& batch, Compute& compute) const;

 private:
  Launching launch_;
  Kernel* down_ = nullptr;
  Kernel* across_ = nullptr;  // null on the CPU, where `down_` does both passes in the cache
  bool needs_down_ = false;
  int from_columns_;
  int to_columns_;
  int max_frames_ = INT32_MAX;  // that the scratch buffer holds
  Address planes_;
  Address table_;
  Address scratch_;
};

void resample_on_cpu(const CpuTask& task);

}  // namespace headrace::pictures
