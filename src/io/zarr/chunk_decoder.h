#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "io/chunks/codecs.h"
#include "io/zarr/metadata.h"

namespace headrace::zarr {

// What a store has under a key.
struct Blob {
  uint64_t size = 0;
  // Of bytes within its size. False if they cannot be had.
  std::function<bool(uint64_t offset, chunks::Space to)> read;
};

// Finds and decodes an array's chunks. Thread-safe.
class ChunkDecoder {
 public:
  // Nothing if there is no such key.
  using Open = std::function<std::optional<Blob>(const std::string& key)>;

  ChunkDecoder(Metadata array, Open open) : array_(std::move(array)), open_(std::move(open)) {}

  // As PlaneReader::Load. The reason starts with the key.
  std::string load(std::span<const int64_t> start, chunks::Space to);

 private:
  using Index = std::vector<uint64_t>;  // an offset and a length for each chunk

  std::shared_ptr<const Index> index_of(const std::string& key, const Blob& shard);
  bool decode(const Blob& blob, uint64_t offset, uint64_t length, chunks::Space to) const;
  bool undo_codecs(chunks::Bytes from, chunks::Space to) const;

  const Metadata array_;
  const Open open_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Index>> indexes_;
};

}  // namespace headrace::zarr
