#pragma once

#include <deque>
#include <optional>

#include "engine/copying/frame_copier.h"
#include "engine/sink.h"
#include "engine/slot_pool.h"

namespace headrace {

// Results that wait for a caller to take them. They stay in their slots until those are needed, and
// then move to memory of their own. As a sink, it keeps a copy of what is written.
class ResultQueue final : public Sink {
 public:
  struct Taken {
    FrameView frames;
    std::span<const FrameInfo> info;
  };

  ResultQueue(Device& device, FrameCopier& copier) : device_(device), copier_(copier) {}

  void begin(const StreamFormat& format) override { format_ = format; }
  void write(const HostBatch& batch) override;
  void finish() override {}

  const StreamFormat& format() const { return format_; }
  // `is_on_host` says that the slot's `last_use` brings the frames to its host memory.
  void add(Lease slot, bool is_on_host);
  // Empties slots, oldest first, until it holds no more than `most`.
  void give_back_slots(int most);

  // The frames that wait, apart from those in the latest `slots_left` slots.
  int64_t waiting(int slots_left) const;
  // Up to `most` frames of the oldest batch. They stay in place until release().
  Taken take(int64_t most, bool on_device);
  void release();

 private:
  struct Batch {
    Lease slot;
    std::unique_ptr<Buffer> own_host;
    std::unique_ptr<Buffer> own_device;
    // At least one of these holds the frames.
    std::byte* host = nullptr;
    Address device;
    int64_t count = 0;
    std::vector<FrameInfo> info;
    int64_t taken = 0;
  };

  void bring_to_host(Batch& batch);
  void bring_to_device(Batch& batch);
  void leave_slot(Batch& batch);
  void keep_on_host(Batch& batch, const std::byte* frames, size_t stride);

  Device& device_;
  FrameCopier& copier_;
  StreamFormat format_;
  std::deque<Batch> batches_;
  int slots_ = 0;
  int64_t waiting_ = 0;
  bool is_first_in_use_ = false;
};

}  // namespace headrace
