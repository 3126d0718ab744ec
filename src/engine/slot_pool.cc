#include "engine/slot_pool.h"

#include <algorithm>

namespace headrace {

SlotPool::SlotPool(Device& device, size_t slots, size_t slot_bytes, Reach reach) : slots_(slots) {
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

bool SlotPool::holds(const std::byte* place) const {
  return std::ranges::any_of(slots_, [&](const Slot& slot) { return slot.holds(place); });
}

Lease SlotPool::acquire() {
  Lease slot(free_.pop().value(), {&free_});
  slot->count = 0;
  slot->info.clear();
  return slot;
}

}  // namespace headrace
