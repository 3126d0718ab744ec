#pragma once

#include <atomic>
#include <optional>

#include "base/notices.h"
#include "engine/surface.h"
#include "io/media/decoding/block_pool.h"
#include "io/media/libav.h"

namespace headrace::media {

// What software decoders draw their pictures in. Thread-safe.
class PictureMemory {
 public:
  // With a device it is pinned, so that the device can fetch pictures where they are.
  PictureMemory(Device* device, Notices& notices);

  // For libav's get_buffer2().
  int provide(AVCodecContext& decoder, AVFrame& frame, int flags) noexcept;
  // None if the picture is not in pinned memory.
  static std::optional<Surface> surface_of(const AVFrame& frame);

 private:
  Block allocate(size_t bytes);
  void lay_out(AVCodecContext& decoder, AVFrame& frame);

  Device* device_;
  Notices& notices_;
  std::atomic<bool> can_pin_;
  BlockPool pool_;
};

}  // namespace headrace::media
