#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "backend/device.h"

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
  struct Shelf {
    std::mutex mutex;
    size_t bytes = 0;
    std::vector<Block> blocks;

    void put(Block block, size_t size);
    std::optional<Block> take(size_t size);
  };

  size_t slab_bytes_;
  Allocate allocate_;
  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace headrace::media
