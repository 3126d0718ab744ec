#pragma once

#include "filters/arrays/intake.h"
#include "filters/measure/areas.h"
#include "filters/measure/parameters.h"

namespace headrace::measure {

// With the CPU's forms for the best instruction set that the processor has.
std::vector<KernelCode> kernel_codes();

// Gives a row of quantities for each area of each frame. Patches of the areas are tallied side by
// side, and their tallies are merged in a fixed tree.
class Meter final : public Operator {
 public:
  Meter(const std::vector<Area>& areas, const StreamFormat& input, bool skips_nan);

  const StreamFormat& output() const { return output_; }
  // What one frame costs one core, roughly.
  double cpu_seconds() const;
  void fuse(std::unique_ptr<Operator> maker) { intake_.fuse(std::move(maker)); }

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& compute) override { intake_.reset(compute); }
  void process(const Window& input, Output& output, Compute& compute) override;

 private:
  // One step of the tree.
  struct Level {
    std::vector<int> starts;
    Address stored_starts;
    Address tallies;  // that it merges
  };

  void cut_into_patches(const std::vector<Area>& areas);
  void grow_tree(std::vector<int> starts);
  void tally(const arrays::Intake::Frames& frames, size_t done, const Compute& compute);
  void finish(std::span<const FrameInfo> info, Output& output);

  StreamFormat input_;
  StreamFormat output_;
  bool skips_;
  arrays::Intake intake_;
  std::vector<PixelRun> runs_;
  std::vector<Patch> patches_;
  std::vector<Band> bands_;
  std::vector<int> sizes_;     // of the areas, in pixels
  std::vector<Level> levels_;  // the last has a group for each area
  int64_t max_frames_ = 0;     // whose tallies there is room for
  std::optional<KernelSet> kernels_;
  Address stored_runs_;
  Address stored_patches_;
  Address stored_bands_;
  Address stored_sizes_;
};

}  // namespace headrace::measure
