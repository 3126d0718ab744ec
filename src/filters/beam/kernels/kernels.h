#pragma once

#include "base/arithmetic.h"
#include "engine/compute.h"
#include "filters/beam/kernels/solver_parameters.h"

namespace headrace::beam {

// The kernels that every beamforming job has.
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

// Those of DAMAS and the eigendecomposition, which other jobs need not wait for OpenCL to compile.
class SolverKernels : public KernelSet {
 public:
  explicit SolverKernels(Compute& compute);
};

// The bins in hand, as the kernels of maps take them.
struct BinMaps {
  FormParameters shape;
  Address numbers;
  Address steering;
  Address forms;
  Address maps;
};

constexpr int tiles_for(int count) { return divide_up<int>(count, kTile); }

}  // namespace headrace::beam
