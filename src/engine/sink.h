#pragma once

#include <span>

#include "engine/frame.h"

namespace headrace {

// Finished frames in host memory, valid for the length of the call that gets them.
struct HostBatch {
  std::span<const std::byte> memory;
  size_t stride = 0;
  size_t frame_bytes = 0;
  size_t count = 0;
  std::span<const FrameInfo> info;  // one a frame for pictures; empty for samples

  std::span<const std::byte> frame(size_t index) const {
    return memory.subspan(index * stride, frame_bytes);
  }
};

// Calls come from one thread at a time. A sink destroyed without finish() discards its output.
class Sink {
 public:
  virtual ~Sink() = default;

  // Before the first frames, and again whenever the format changes.
  virtual void begin(const StreamFormat& format) = 0;
  virtual void write(const HostBatch& batch) = 0;
  // Pictures that are left out as margins, in their turn.
  virtual void pass_margins(std::span<const FrameInfo> /*info*/) {}
  virtual void finish() = 0;
};

class NullSink final : public Sink {
 public:
  void begin(const StreamFormat& /*format*/) override {}
  void write(const HostBatch& /*batch*/) override {}
  void finish() override {}
};

}  // namespace headrace
