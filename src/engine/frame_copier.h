#pragma once

#include "engine/compute.h"
#include "engine/frame_view.h"
#include "engine/source.h"

namespace headrace {

// Copies frames from one arrangement to another: on the cores if both are in host memory, and on
// the compute queue if both are on the device, where samples must be aligned.
class FrameCopier {
 public:
  FrameCopier(Device& device, int threads);

  void copy(const FrameView& to, const FrameView& from, const StreamFormat& format,
            Consumer consumer = Consumer::cores);
  // Has the pages of a mapped file brought in, each page table by one thread.
  void touch(const Loan& loan);
  // Host memory as the cores like it.
  std::unique_ptr<Buffer> allocate_on_host(size_t bytes) { return cores_->allocate(bytes); }

 private:
  std::unique_ptr<Device> cores_;
  Compute on_host_;
  Compute on_device_;
  Kernel& host_kernel_;
  Kernel& touch_kernel_;
  Kernel* device_kernel_ = nullptr;  // once it is needed
};

}  // namespace headrace
