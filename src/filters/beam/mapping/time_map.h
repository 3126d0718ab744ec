#pragma once

#include "filters/beam/mapping/windowed_map.h"

namespace headrace::beam {

// The mean square of a delay-and-sum beam at each target. Delays are interpolated linearly, with
// the same weights as in Acoular.
class TimeMap final : public WindowedMap {
 public:
  // Removing the diagonal takes each microphone's own square from each sample of the power, down
  // to zero at most.
  TimeMap(Survey survey, Steering steering, bool removes_diagonal)
      : WindowedMap(std::move(survey)), steering_(steering), removes_diagonal_(removes_diagonal) {}

  double cpu_seconds_per_frame(int64_t /*length*/) const override {
    return 8e-11 * points() * microphones();
  }

 private:
  Cutting set_up() override;
  void add(Address samples, int blocks, int64_t earlier) override;
  Address finish(int64_t /*blocks*/) override { return means_; }

  // Each one's offset is in samples, from the instant of the beam.
  std::vector<LinearTap> make_taps() const;
  // With offsets among the segments.
  std::vector<LinearTap> placed(std::vector<LinearTap> taps) const;

  Steering steering_;
  bool removes_diagonal_;
  int reach_ = 0;  // from the earliest sample that any beam reads for one instant to the latest
  int before_ = 0;
  int times_ = 0;
  Address taps_;
  Address segments_;
  Address powers_by_point_;
  Address powers_by_segment_;
  Address sums_;
  Address excess_;
  Address means_;
};

}  // namespace headrace::beam
