#pragma once

#include "base/arithmetic.h"
#include "engine/compute.h"
#include "filters/beam/kernels/parameters.h"

namespace headrace::beam {

// All the beamforming kernels.
class Kernels : public KernelSet {
 public:
  explicit Kernels(Compute& compute);

  // Whether launches should be many small items, as GPUs need, and not a few that stay in a cache.
  bool wants_many_items() const { return compute().device().backend != Backend::cpu; }

  Address allocate_floats(size_t count) const { return compute().allocate(count * sizeof(float)); }
  Address allocate_zeros(size_t floats) const {
    const Address address = allocate_floats(floats);
    clear(address, floats);
    return address;
  }
  void clear(Address address, size_t floats) const {
    compute().fill(address, std::byte{0}, floats * sizeof(float));
  }
};

constexpr int tiles_for(int count) { return divide_up<int>(count, kTile); }

}  // namespace headrace::beam
