#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "backend/device.h"
#include "engine/channel.h"
#include "engine/frame.h"

namespace headrace {

// Borrowed memory, as a device that computes in host memory sees it. Kernels never write their
// inputs.
struct BorrowedInput final : Buffer {
  std::span<std::byte> host_bytes() override {
    return {const_cast<std::byte*>(memory.first.get()), memory.bytes};
  }
  BorrowedBuffer memory;
};

// Buffers for one batch of frames on the device, on the host, or on both.
struct Slot {
  std::unique_ptr<Buffer> buffer;
  std::unique_ptr<PinnedMemory> pinned;  // none where the device computes in host memory
  std::span<std::byte> host;
  // While it holds a borrowed buffer, the frames are there and not in `buffer`.
  std::unique_ptr<BorrowedInput> borrowed = std::make_unique<BorrowedInput>();
  // While a reader's slot holds these, the frames are there and not in `host`. Those in pinned
  // memory land in its `buffer`.
  std::vector<Surface> surfaces;
  size_t landing_bytes = 0;

  int64_t count = 0;
  std::vector<FrameInfo> info;
  std::vector<std::byte> measurements;  // by the operator that reads it, if that measures
  // The device is done with the slot once this completes.
  EventPtr last_use;

  bool holds(const std::byte* place) const {
    return std::less_equal()(host.data(), place) && std::less()(place, host.data() + host.size());
  }
  Address address() const { return {buffer.get()}; }
  Address picture(size_t index, size_t own_stride) const {
    return borrowed->memory.first ? Address{borrowed.get(), index * borrowed->memory.stride}
                                  : address() + index * own_stride;
  }
};

struct ReturnSlot {
  Channel<Slot*>* free = nullptr;
  void operator()(Slot* slot) const { free->push(slot); }
};

// Gives its slot back to the pool when it is dropped.
using Lease = std::unique_ptr<Slot, ReturnSlot>;

// A fixed number of slots, allocated once. Waiting for a free one is the engine's back pressure.
// Thread-safe.
class SlotPool {
 public:
  enum class Reach { device_only, host_only, host_and_device };

  SlotPool(Device& device, size_t slots, size_t slot_bytes, Reach reach) : slots_(slots) {
    const size_t bytes = std::max<size_t>(slot_bytes, 1);
    for (Slot& slot : slots_) {
      if (reach != Reach::host_only) {
        slot.buffer = device.allocate(bytes);
        slot.host = slot.buffer->host_bytes();
      }
      if (reach != Reach::device_only && slot.host.empty()) {
        slot.pinned = device.allocate_pinned(bytes);
        slot.host = slot.pinned->bytes();
      }
      free_.push(&slot);
    }
  }

  // Waits for the slot that has been free longest. Throws Aborted after abort().
  Lease acquire() {
    Lease slot(free_.pop().value(), {&free_});
    slot->count = 0;
    slot->info.clear();
    return slot;
  }

  bool holds(const std::byte* place) const {
    return std::ranges::any_of(slots_, [&](const Slot& slot) { return slot.holds(place); });
  }
  void abort() { free_.abort(); }

 private:
  std::vector<Slot> slots_;
  Channel<Slot*> free_;
};

}  // namespace headrace
