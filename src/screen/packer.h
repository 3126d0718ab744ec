#pragma once

#include "engine/compute.h"
#include "engine/format.h"

namespace headrace::screen {

#include "screen/chroma_pairs.h"

// Copies frames as the textures want them: the first plane, and then the samples of the next two in
// pairs, as in NV12. A shader reads a pair in the time of one sample. Alpha is left out.
class Packer {
 public:
  static bool has_pairs(const StreamFormat& format) { return format.planes.size() >= 3; }
  static const KernelCode& kernel_code();

  explicit Packer(const StreamFormat& format);

  void pack(std::byte* to, const std::byte* from) const;
  // With that kernel, through a Compute or a SideQueue.
  template <class Commands>
  void pack(Address to, Address from, Kernel& kernel, Commands& commands) const {
    commands.copy(to, from, first_bytes_);
    if (task_.count == 0) return;
    const std::array planes{from + first_bytes_};
    const std::array pairs{to + first_bytes_};
    commands.submit(kernel, {{static_cast<size_t>(task_.count), 1},
                             planes,
                             pairs,
                             std::as_bytes(std::span(&task_, 1))});
  }

 private:
  size_t first_bytes_;
  ChromaPairs task_;
};

}  // namespace headrace::screen
