#pragma once

#include <optional>
#include <span>

#include "engine/compute.h"
#include "engine/operator.h"
#include "filters/motion/kernels/shake.h"

namespace headrace::motion {

// Finds how a shaking camera has moved each picture from its usual place. The device matches
// patches against a recent key frame, and the host fits a shift and a roll to them.
class Stabiliser {
 public:
  struct Finding {
    Warp warp{};  // with no border if the camera is still
    // The pictures may no longer be in the same place as the earlier ones.
    bool has_slipped = false;
  };

  Stabiliser(const Intake& intake, Compute& compute);

  // Zero if the pictures are too small.
  size_t measured_bytes() const { return patches_.across == 0 ? 0 : sizeof(Matches); }
  void reset();
  void measure(const Arrivals& pictures, Address results, const KernelSet& kernels);
  // For every picture in turn, with what measure() wrote for it.
  Finding follow(std::span<const std::byte> measurements);

 private:
  std::optional<Warp> fit(const Matches& matches) const;
  Offset furthest_offset(const Warp& warp) const;

  Layout layout_;
  int downscale_;
  Patches patches_{};
  Address keys_;
  int64_t measured_ = 0;

  int64_t followed_ = 0;
  Warp key_{};
  Warp latest_{};
  Offset amplitude_{};  // the furthest lately
  bool is_key_lost_ = false;
};

}  // namespace headrace::motion
