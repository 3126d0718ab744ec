#pragma once

#include <functional>

#include "engine/sink.h"
#include "io/chunks/codecs.h"

namespace headrace::chunks {

// Cuts frames into chunks, and compresses those on many cores. It gathers frames until each core
// has some, since a batch may be one frame.
class FrameEncoder {
 public:
  // Appends to `to`. Many threads call it at once.
  using Encode = std::function<void(Bytes chunk, std::vector<std::byte>& to)>;
  // Gets the chunks of some whole frames, in order.
  using Store = std::function<void(std::span<const Bytes> chunks)>;

  // Without `encode`, the chunks are stored as they are, and at once.
  FrameEncoder(size_t chunks_per_frame, Encode encode, Store store, int threads);

  void write(const HostBatch& batch);
  // Stores the frames that it holds.
  void flush();

 private:
  void encode_and_store(std::vector<Bytes> chunks);

  size_t chunks_per_frame_;
  Encode encode_;
  Store store_;
  int threads_;
  size_t chunk_bytes_ = 0;
  std::vector<std::byte> held_;
  std::vector<std::vector<std::byte>> encoded_;
};

}  // namespace headrace::chunks
