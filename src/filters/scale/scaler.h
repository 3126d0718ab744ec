#pragma once

#include "filters/common/resampler.h"

namespace headrace::pictures {

struct Scaling {
  // A side of 0 follows the picture's shape, with square pixels. With both 0, the height is kept.
  Plane size;
  Interpolation kernel = Interpolation::spline36;
  // With both 0, tall pixels keep the width instead.
  bool enlarges = false;

  StreamFormat output_for(const StreamFormat& input) const;
};

class Scaler final : public PictureOperator {
 public:
  Scaler(const Scaling& scaling, bool makes_preroll)
      : PictureOperator(makes_preroll), scaling_(scaling) {}

 private:
  StreamFormat set_up(const StreamFormat& input, Compute& compute) override;
  void run(const Batch& batch, Compute& compute) override { resampler_->run(batch, compute); }

  Scaling scaling_;
  std::optional<Resampler> resampler_;
};

}  // namespace headrace::pictures
