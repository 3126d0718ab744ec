#pragma once

#include "engine/operator.h"
#include "filters/deinterlace/content/kernels/parameters.h"

namespace headrace::deinterlace {

// Compares and weaves the fields of pictures in one format.
class FieldKernels {
 public:
  FieldKernels(const StreamFormat& format, Compute& compute);

  // How many can vote: none in a picture that is smaller than one.
  int blocks() const { return measuring_.blocks_across * measuring_.blocks_down; }
  // Adds to each picture's Evidence, from `evidence` on. Pictures come in their order.
  void measure(const Arrivals& pictures, Address evidence);
  // The even rows of each plane come from `top`, and the odd ones from `bottom`.
  void weave(Address top, Address bottom, Address woven) const;

 private:
  KernelSet kernels_;
  Measuring measuring_;
  Weaving weaving_{};
  int max_frames_;  // of a launch
  Address cells_;
  Address network_;
};

const BlockNetwork& block_network();

std::vector<KernelCode> field_kernel_codes();

}  // namespace headrace::deinterlace
