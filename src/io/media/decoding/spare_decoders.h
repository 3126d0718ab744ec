#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "io/media/decoding/video_decoder.h"

namespace headrace::media {

// The GPU's decoders that finished pieces have left. Opening or closing one holds up all the
// others. Thread-safe.
class SpareDecoders {
 public:
  void put(std::unique_ptr<VideoDecoder> decoder) {
    const std::lock_guard lock(mutex_);
    decoders_.push_back(std::move(decoder));
  }

  // Null if there is none.
  std::unique_ptr<VideoDecoder> take() {
    const std::lock_guard lock(mutex_);
    if (decoders_.empty()) return nullptr;
    std::unique_ptr<VideoDecoder> decoder = std::move(decoders_.back());
    decoders_.pop_back();
    return decoder;
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<VideoDecoder>> decoders_;
};

}  // namespace headrace::media
