#include "engine/measurement_queue.h"

namespace headrace {

MeasurementQueue::MeasurementQueue(Device& device, DeviceTimer& timer, const StreamFormat& format,
                                   const Contract& contract, int64_t batch_frames, size_t slack)
    : device_(device),
      timer_(timer),
      picture_stride_(format.frame_stride()),
      measured_bytes_(contract.measured_bytes),
      slack_(slack),
      pool_(device, slack + 1, batch_frames * measured_bytes_, SlotPool::Reach::host_and_device) {}

void MeasurementQueue::enter(Lease pictures, Operator& op, Compute& compute) {
  // In the line before any command names it, so that a failure cannot hand it to a reader.
  const Waiting& batch = waiting_.emplace_back(Waiting{std::move(pictures), pool_.acquire()});
  Slot& numbers = *batch.numbers;
  const auto count = static_cast<size_t>(batch.pictures->count);
  const size_t bytes = count * measured_bytes_;
  numbers.last_use = timer_.time(Queue::compute, 0, [&] {
    compute.fill(numbers.address(), std::byte{0}, bytes);
    const Address first = batch.pictures->picture(0, picture_stride_);
    const Arrivals arrivals{previous_.value_or(first), first,
                            batch.pictures->picture(1, picture_stride_).offset - first.offset,
                            static_cast<int>(count)};
    op.measure(arrivals, numbers.address(), compute);
    previous_ = arrivals[arrivals.count - 1];
  });
  if (!numbers.pinned) return;
  device_.queue_wait(Queue::download, numbers.last_use);
  device_.download(numbers.host.first(bytes), numbers.address());
  numbers.last_use = device_.record(Queue::download);
}

Lease MeasurementQueue::leave() {
  Waiting& batch = waiting_.front();
  device_.host_wait(*batch.numbers->last_use);
  const auto numbers = batch.numbers->host.first(batch.pictures->count * measured_bytes_);
  batch.pictures->measurements.assign(numbers.begin(), numbers.end());
  Lease pictures = std::move(batch.pictures);
  waiting_.pop_front();
  return pictures;
}

}  // namespace headrace
