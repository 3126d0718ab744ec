#include "engine/result_queue.h"

#include <algorithm>
#include <utility>

namespace headrace {

void ResultQueue::write(const HostBatch& batch) {
  Batch& kept = batches_.emplace_back(Batch{.count = static_cast<int64_t>(batch.count),
                                            .info = {batch.info.begin(), batch.info.end()}});
  waiting_ += kept.count;
  keep_on_host(kept, batch.memory.data(), batch.stride);
}

void ResultQueue::add(Lease slot, bool is_on_host) {
  Batch& batch = batches_.emplace_back(Batch{.host = is_on_host ? slot->host.data() : nullptr,
                                             .device = slot->address(),
                                             .count = slot->count,
                                             .info = std::move(slot->info)});
  batch.slot = std::move(slot);
  waiting_ += batch.count;
  ++slots_;
}

void ResultQueue::give_back_slots(int most) {
  if (slots_ <= most) return;
  // Apart from one in use, the batches that have slots are the latest.
  const int spared = is_first_in_use_ && batches_.front().slot ? 1 : 0;
  for (auto batch = batches_.end() - (slots_ - spared); slots_ > most; ++batch) leave_slot(*batch);
}

int64_t ResultQueue::waiting(int slots_left) const {
  int64_t frames = waiting_;
  for (auto batch = batches_.rbegin();
       slots_left > 0 && batch != batches_.rend() && batch->slot && batch->taken == 0;
       ++batch, --slots_left)
    frames -= batch->count;
  return frames;
}

ResultQueue::Taken ResultQueue::take(int64_t most, bool on_device) {
  Batch& batch = batches_.front();
  on_device ? bring_to_device(batch) : bring_to_host(batch);
  const FrameView frames =
      FrameView::of(format_, batch.host, on_device ? batch.device : Address(), batch.count)
          .part(batch.taken, most);
  const auto info = batch.info.empty() ? std::span<FrameInfo>()
                                       : std::span(batch.info).subspan(batch.taken, frames.count);
  batch.taken += frames.count;
  waiting_ -= frames.count;
  is_first_in_use_ = true;
  return {frames, info};
}

void ResultQueue::release() {
  if (!std::exchange(is_first_in_use_, false)) return;
  Batch& batch = batches_.front();
  if (batch.taken < batch.count) return;
  // A command may still be reading it.
  if (batch.own_device) device_.host_wait(*device_.record(Queue::compute));
  if (batch.slot) {
    // The compute queue orders the slot's reuse, except against its download.
    if (batch.host != nullptr) device_.host_wait(*batch.slot->last_use);
    --slots_;
  }
  batches_.pop_front();
}

void ResultQueue::bring_to_host(Batch& batch) {
  if (batch.host != nullptr) {
    if (batch.slot) device_.host_wait(*batch.slot->last_use);
    return;
  }
  const size_t bytes = format_.batch_bytes(batch.count);
  if (!batch.slot) batch.own_host = copier_.allocate_on_host(bytes);
  batch.host = (batch.slot ? batch.slot->host : batch.own_host->host_bytes()).data();
  device_.queue_wait(Queue::download, device_.record(Queue::compute));
  device_.download({batch.host, bytes}, batch.device);
  device_.host_wait(*device_.record(Queue::download));
}

void ResultQueue::bring_to_device(Batch& batch) {
  if (batch.device.buffer != nullptr || format_.planes.empty()) return;
  const size_t bytes = format_.batch_bytes(batch.count);
  batch.own_device = device_.allocate(bytes);
  batch.device = {batch.own_device.get()};
  device_.upload(batch.device, {std::exchange(batch.host, nullptr), bytes});
  device_.host_wait(*device_.record(Queue::upload));
}

void ResultQueue::leave_slot(Batch& batch) {
  if (batch.host != nullptr) {
    bring_to_host(batch);
    keep_on_host(batch, batch.host, format_.frame_stride());
    batch.device = {};
  } else {
    const size_t bytes = format_.batch_bytes(batch.count);
    batch.own_device = device_.allocate(bytes);
    device_.copy({batch.own_device.get()}, batch.device, bytes);
    batch.device = {batch.own_device.get()};
  }
  batch.slot.reset();
  --slots_;
}

void ResultQueue::keep_on_host(Batch& batch, const std::byte* frames, size_t stride) {
  const FrameView from = FrameView::spaced(format_, frames, batch.count, stride);
  batch.own_host = copier_.allocate_on_host(format_.batch_bytes(batch.count));
  batch.host = batch.own_host->host_bytes().data();
  copier_.copy(FrameView::of(format_, batch.host, {}, batch.count), from, format_);
}

}  // namespace headrace
