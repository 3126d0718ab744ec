#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/frame.h"

namespace headrace {

// Raised to end a run early, perhaps by a signal handler. A source that waits for input watches it.
using StopFlag = std::atomic<bool>;

// Who reads a batch next. What goes over the bus gains nothing from being in the cores' caches.
enum class Consumer { cores, bus };

// A buffer for a batch, in memory that the device can copy from.
struct ReadRequest {
  std::span<std::byte> memory;
  size_t stride = 0;
  size_t capacity = 0;  // frames
  // A live source holds a frame no longer than this while it waits for more.
  Time latency{};
  Consumer consumer = Consumer::cores;
  // The device can compute on pictures where the source already has them.
  bool accepts_borrowed = false;
  // How long the latest frames to be written had been in the pipeline.
  Time delay{};
  // If set, pictures may come as surfaces of this device. It is the same in all of a source's
  // requests, and outlives the source.
  Device* device = nullptr;

  std::span<std::byte> frame(size_t index) const { return memory.subspan(index * stride, stride); }
};

struct ReadResult {
  size_t count = 0;                // 0: no more frames in this format
  std::vector<FrameInfo> info;     // one a frame for pictures; empty for samples
  bool discontinuity = false;      // these frames do not follow on from the ones before
  std::function<void()> complete;  // if set, the frames are in memory once this has run
  BorrowedBuffer borrowed;         // if set, the frames are there and not in the request's memory
  std::vector<Surface> surfaces;   // likewise, one a frame
};

// Calls come from one thread at a time. The `complete` functions run side by side with each other
// and with later calls, so a source puts there all the work that needs no order.
class Source {
 public:
  virtual ~Source() = default;

  // Of the frames that read() gives next.
  virtual const StreamFormat& format() const = 0;
  virtual ReadResult read(const ReadRequest& request) = 0;
  // Called after read() gave nothing. True if the stream goes on, in the new format().
  virtual bool next_format() { return false; }
  // In place of that, if no more is wanted. Throws Error if borrowed frames could not be read.
  virtual void confirm_frames() const {}

  // Passes over up to `most` frames if that is cheaper than to read them, and says how many.
  virtual int64_t skip(int64_t /*most*/) { return 0; }

  // Before the first read: only the pictures from `start` to `end` matter. It may pass over some
  // that come before, and need not report damage outside.
  virtual void narrow(Time /*start*/, Time /*end*/) {}

  // For samples: goes on from a key frame near that share of the stream, from 0 to 1, if it can.
  // The times of later pictures may be wrong.
  virtual bool jump_near(double /*share*/) { return false; }

  // It has frames that it read earlier, and that are to be delivered even if the run is stopped.
  virtual bool has_frames_in_hand() const { return false; }

  // How many threads can usefully run `complete` functions at once.
  virtual int useful_readers() const { return 1; }
  // One core's time to decode so many frames, where a GPU would take that work over.
  virtual double decoding_seconds(int64_t /*frames*/) const { return 0; }
  // Its samples may differ with the device, so every part of it needs the device of the whole.
  virtual bool varies_with_device() const { return false; }
  // Of the whole stream; may be an estimate.
  virtual std::optional<int64_t> expected_frames() const { return std::nullopt; }
  // After the last frame: if the input was cut off, the time that it should have reached, or zero
  // where it does not say.
  virtual std::optional<Time> lost_until() const { return std::nullopt; }
};

}  // namespace headrace
