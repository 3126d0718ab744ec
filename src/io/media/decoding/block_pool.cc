#include "io/media/decoding/block_pool.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace headrace::media {

void BlockPool::Shelf::put(Block block, size_t size) {
  const std::lock_guard lock(mutex);
  if (size == bytes) blocks.push_back(std::move(block));
}

std::optional<Block> BlockPool::Shelf::take(size_t size) {
  const std::lock_guard lock(mutex);
  if (size != bytes) blocks.clear();
  bytes = size;
  if (blocks.empty()) return std::nullopt;
  std::optional block(std::move(blocks.back()));
  blocks.pop_back();
  return block;
}

std::shared_ptr<const Block> BlockPool::acquire(size_t bytes) {
  bytes = round_up<size_t>(bytes, 512);
  std::optional<Block> block = shelf_->take(bytes);
  if (!block) {
    const size_t count = std::clamp<size_t>(slab_bytes_ / bytes, 1, 32);
    const Block slab = allocate_(count * bytes);
    for (size_t i = 0; i < count; ++i) {
      if (block) shelf_->put(std::move(*block), bytes);
      block = slab;
      block->device = slab.device + i * bytes;
      if (!slab.host.empty()) block->host = slab.host.subspan(i * bytes, bytes);
    }
  }
  return {new Block(std::move(*block)), [shelf = shelf_, bytes](Block* returned) {
            const std::unique_ptr<Block> owned(returned);
            shelf->put(std::move(*owned), bytes);
          }};
}

}  // namespace headrace::media
