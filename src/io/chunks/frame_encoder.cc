#include "io/chunks/frame_encoder.h"

#include <algorithm>
#include <utility>

#include "backend/cpu/cpu_device.h"
#include "io/chunks/workers.h"

namespace headrace::chunks {
namespace {

void append_chunks(Bytes frames, size_t chunk_bytes, std::vector<Bytes>& chunks) {
  for (size_t at = 0; at < frames.size(); at += chunk_bytes)
    chunks.push_back(frames.subspan(at, chunk_bytes));
}

}  // namespace

FrameEncoder::FrameEncoder(size_t chunks_per_frame, Encode encode, Store store, int threads)
    : chunks_per_frame_(chunks_per_frame),
      encode_(std::move(encode)),
      store_(std::move(store)),
      threads_(usable_threads(threads)) {}

void FrameEncoder::write(const HostBatch& batch) {
  constexpr size_t kMaxHeldBytes = 512 << 20;
  chunk_bytes_ = batch.frame_bytes / chunks_per_frame_;
  const size_t enough = std::min(threads_ * chunk_bytes_, kMaxHeldBytes);
  size_t next = 0;
  const auto hold_next = [&] {
    const Bytes frame = batch.frame(next++);
    held_.insert(held_.end(), frame.begin(), frame.end());
    if (held_.size() >= enough) flush();
  };
  while (!held_.empty() && next < batch.count) hold_next();
  if (encode_ && (batch.count - next) * batch.frame_bytes < enough) {
    while (next < batch.count) hold_next();
  }
  std::vector<Bytes> chunks;
  for (; next < batch.count; ++next) append_chunks(batch.frame(next), chunk_bytes_, chunks);
  encode_and_store(std::move(chunks));
}

void FrameEncoder::flush() {
  // If they fail to be stored, they are not tried again.
  std::vector<std::byte> frames = std::exchange(held_, {});
  std::vector<Bytes> chunks;
  append_chunks(frames, chunk_bytes_, chunks);
  encode_and_store(std::move(chunks));
  frames.clear();
  held_ = std::move(frames);
}

void FrameEncoder::encode_and_store(std::vector<Bytes> chunks) {
  if (chunks.empty()) return;
  if (encode_) {
    encoded_.resize(std::max(encoded_.size(), chunks.size()));
    share_out(chunks.size(), chunk_bytes_, threads_, [&](size_t i) {
      encoded_[i].clear();
      encode_(chunks[i], encoded_[i]);
      chunks[i] = encoded_[i];
    });
  }
  store_(chunks);
}

}  // namespace headrace::chunks
