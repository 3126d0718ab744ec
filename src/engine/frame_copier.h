#pragma once

#include "engine/compute.h"
#include "engine/frame.h"
#include "engine/frame_view.h"

namespace headrace {

// Copies frames from one arrangement to another: on the cores if both are in host memory, and on
// the compute queue if both are on the device, where samples must be aligned.
class FrameCopier {
 public:
  // Of what is written on the host. Bypassing the caches is faster, if no core reads it soon.
  enum class Caching { keep, bypass };

  FrameCopier(Device& device, int threads);

  void copy(const FrameView& to, const FrameView& from, const StreamFormat& format,
            Caching caching = Caching::keep);
  // Has the pages of a mapped file brought in, each page table by one thread.
  void touch(const BorrowedBuffer& borrowed);
  // Has pages made for the first `frames` of the buffer, and for some more. A new huge page takes
  // longer to clear than to fill, and within one batch there are too few to share among the cores.
  void populate(const FrameView& buffer, int64_t frames, const StreamFormat& format);
  // Host memory as the cores like it.
  std::unique_ptr<Buffer> allocate_on_host(size_t bytes) { return cores_->allocate(bytes); }

 private:
  // Through one plane of the latest buffer, as addresses.
  struct Progress {
    uintptr_t filled_to = 0;
    uintptr_t populated_to = 0;
  };

  std::unique_ptr<Device> cores_;
  Compute on_host_;
  Compute on_device_;
  Kernel& host_kernel_;
  Kernel& touch_kernel_;
  Kernel& populate_kernel_;
  Kernel* device_kernel_ = nullptr;  // once it is needed
  size_t bytes_populated_at_once_;
  std::array<Progress, FrameView::kMaxPlanes> progress_{};
};

}  // namespace headrace
