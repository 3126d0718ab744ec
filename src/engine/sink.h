#pragma once

#include <exception>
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

// Finished pictures in the device's memory, likewise.
struct DeviceBatch {
  Address first;
  size_t stride = 0;
  std::span<const FrameInfo> info;  // one a picture
};

// Thrown out of a run whose results are no longer wanted, as after a seek.
struct RunAbandoned : std::exception {};

// Calls come from one thread at a time. A sink destroyed without finish() discards its output.
class Sink {
 public:
  virtual ~Sink() = default;

  // Before the first frames, and again whenever the format changes.
  virtual void begin(const StreamFormat& format) = 0;
  virtual void write(const HostBatch& batch) = 0;
  // Asked before each begin(). If so, it gets write_resident() in place of write(), and if all
  // sinks do, nothing is downloaded.
  virtual bool takes_pictures_on(Device& /*device*/) { return false; }
  virtual void write_resident(const DeviceBatch& /*batch*/) {}
  // Pictures that are left out as pre-roll or post-roll, in their turn.
  virtual void pass_preroll(std::span<const FrameInfo> /*info*/) {}
  virtual void finish() = 0;
};

class NullSink final : public Sink {
 public:
  void begin(const StreamFormat& /*format*/) override {}
  void write(const HostBatch& /*batch*/) override {}
  void finish() override {}
};

}  // namespace headrace
