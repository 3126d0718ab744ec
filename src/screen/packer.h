#pragma once

#include "engine/compute.h"
#include "engine/format.h"

namespace headrace::screen {

// Copies frames as the textures want them: the first plane, and then the samples of the next two in
// pairs, as in NV12. A shader reads a pair in the time of one sample. Alpha is left out.
class Packer {
 public:
  static bool has_pairs(const StreamFormat& format) { return format.planes.size() >= 3; }
  static const KernelCode& kernel_code();

  explicit Packer(const StreamFormat& format);

  void pack(std::byte* to, const std::byte* from) const;
  // With that kernel.
  void pack(Address to, Address from, Kernel& kernel, Compute& compute) const;
  void pack(Address to, Address from, Kernel& kernel, SideQueue& queue) const;

 private:
  template <class Queue, class Submit>
  void pack_on(Queue& queue, Submit submit, Address to, Address from, Kernel& kernel) const;

  size_t first_bytes_;
  int pairs_;
  bool is_wide_;
};

}  // namespace headrace::screen
