#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "backend/device.h"
#include "base/notices.h"
#include "engine/frame.h"
#include "io/media/libav.h"

namespace headrace::media {

// Memory for one picture, on the host or on the device.
struct Block {
  std::span<std::byte> host;
  bool is_pinned = false;
  Address device;
  std::shared_ptr<void> slab;  // of which it is a part
};

// Blocks that are used again and again, since pinned and device memory are slow to get. It grows
// on demand: a decoder that had to wait for its own reference pictures would never go on.
// Thread-safe.
class BlockPool {
 public:
  // Gives one block of so many bytes.
  using Allocate = std::function<Block(size_t)>;

  BlockPool(size_t slab_bytes, Allocate allocate)
      : slab_bytes_(slab_bytes), allocate_(std::move(allocate)) {}

  // It comes back when its last pointer goes, which may be after the pool has.
  std::shared_ptr<const Block> acquire(size_t bytes);

 private:
  // Blocks of the size that was last asked for.
  struct FreeList {
    std::mutex mutex;
    size_t bytes = 0;
    std::vector<Block> blocks;

    void put(Block block, size_t size);
    std::optional<Block> take(size_t size);
  };

  size_t slab_bytes_;
  Allocate allocate_;
  std::shared_ptr<FreeList> free_list_ = std::make_shared<FreeList>();
};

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
