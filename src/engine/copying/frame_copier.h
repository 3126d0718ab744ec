#pragma once

#include <array>

#include "engine/compute.h"
#include "engine/frame.h"

namespace headrace {

#include "engine/copying/plane_copy.h"

// Takes a PlaneCopy, with an item for each unit.
KernelCode plane_copy_code();

// One plane of some frames. Its first sample is at one of the two places.
struct PlaneView {
  std::byte* host = nullptr;
  Address device;
  PlaneSteps strides{};
};

// Frames of a known format as a caller holds them, in any arrangement.
struct FrameView {
  static constexpr size_t kMaxPlanes = 4;

  // As the engine lays them out.
  static FrameView of(const StreamFormat& format, std::byte* host, Address device, int64_t count) {
    FrameView view{.count = count, .is_on_device = device.buffer != nullptr};
    const auto sample = static_cast<int64_t>(sample_bytes(format.sample_type));
    for (size_t i = 0; i < format.planes.size(); ++i) {
      const size_t offset = format.plane_offset(i);
      view.planes.at(i) = {
          view.is_on_device || host == nullptr ? nullptr : host + offset,
          device + offset,
          {static_cast<int64_t>(format.frame_stride()), format.planes[i].columns * sample, sample}};
    }
    return view;
  }

  // The same in host memory, with another step from frame to frame.
  static FrameView spaced(const StreamFormat& format, const void* host, size_t count,
                          size_t stride) {
    FrameView view = of(format, static_cast<std::byte*>(const_cast<void*>(host)), {},
                        static_cast<int64_t>(count));
    for (PlaneView& plane : view.planes) plane.strides.frame = static_cast<int64_t>(stride);
    return view;
  }

  FrameView part(int64_t first, int64_t most) const {
    FrameView view = *this;
    view.count = std::min(most, count - first);
    for (PlaneView& plane : view.planes) {
      if (plane.host != nullptr) plane.host += first * plane.strides.frame;
      plane.device.offset += first * plane.strides.frame;
    }
    return view;
  }

  int64_t count = 0;
  bool is_on_device = false;
  std::array<PlaneView, kMaxPlanes> planes;
  std::shared_ptr<const void> keeper;  // if set, the frames stay as they are while it is held
};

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
  std::unique_ptr<Buffer> allocate_on_host(size_t bytes) { return cores_.allocate(bytes); }

 private:
  // Through one plane of the latest buffer, as addresses.
  struct Progress {
    uintptr_t filled_to = 0;
    uintptr_t populated_to = 0;
  };

  // None if the device is the CPU: threads are slow to move from one such device to another.
  std::unique_ptr<Device> own_cores_;
  Device& cores_;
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
