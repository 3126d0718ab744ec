#pragma once

#include <memory>
#include <vector>

#include "backend/kernel.h"
#include "engine/array.h"
#include "engine/operator.h"
#include "engine/sample_type.h"
#include "filters/remap/parameters.h"
#include "filters/remap/remap.h"

namespace headrace::remap {

enum class Step {
  to_real,
  from_real,
  resample,
  resample_edges,
  spline_filter,
  split_present,
  join_present,
  multiply,
  multiply_samples
};

using CpuFunction = void (*)(const CpuTask&);

// For the best instruction set that the processor has. `real` is f32 or f64.
CpuFunction cpu_function(Step step, SampleType real);

// It has no use for vectors, so it is compiled once. For float and double.
template <class Real>
void multiply_samples(const CpuTask& task);

// A row of items for each tile of `count` values.
Extent tiles_of(size_t count);

// What the operators of a remapping share: one frame out for each in, made many frames a launch,
// with tables that take turns.
class Stage : public Operator {
 public:
  Contract prepare(const StreamFormat& input, Compute& compute) final;
  void process(const Window& input, Output& output, Compute& compute) final;
  // The number of the first instant that it will get.
  void start_at(int64_t instant) { frames_seen_ = instant * from_.channels; }
  // For the last stage: what its frames are to say of themselves.
  void label_as(const StreamFormat& output) { labelled_ = output; }

  // Loads the kernels and stores the tables.
  virtual void set_up(Compute& compute) = 0;
  virtual void run(Address from, Address to, Strides strides, size_t table, Compute& compute) = 0;
  const StreamFormat& output() const { return to_; }

 protected:
  // It computes in `real`, or else in the type of its input.
  Stage(const StreamFormat& from, const StreamFormat& to, size_t tables = 1,
        std::optional<SampleType> real = {});

  // Its buffers are the frame, then its tables, then the result.
  Kernel& load(Step step, Compute& compute, double cpu_item_cost = 1) const;

  const StreamFormat from_;
  const StreamFormat to_;
  const SampleType real_;

 private:
  size_t tables_;
  StreamFormat labelled_;
  size_t frames_seen_ = 0;
};

using Stages = std::vector<std::unique_ptr<Operator>>;

// Adds the stages that interpolate each frame of reals by its map.
void add_resampler(Stages& stages, const StreamFormat& frames, Plane output_shape,
                   std::vector<Array> maps, const Sampling& sampling, const Mask& mask);

// Whether the product is to read its samples as they are, and not after a conversion to reals.
bool reads_samples(const SparseMatrix& matrix, const StreamFormat& frames);

// Adds the stages that multiply each frame by its matrix. Long rows, as in a radial integration,
// would leave a GPU with a few slow items, so they are cut into segments that a later stage sums.
void add_sparse_product(Stages& stages, const StreamFormat& frames, Plane output_shape,
                        SampleType real, std::vector<SparseMatrix> matrices, const Mask& mask);

}  // namespace headrace::remap
