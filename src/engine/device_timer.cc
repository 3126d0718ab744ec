#include "engine/device_timer.h"

#include <algorithm>

namespace headrace {

DeviceTimer::DeviceTimer(Device& device, Statistics* statistics)
    : device_(device), statistics_(statistics) {
  if (statistics == nullptr || !statistics->is_tracing()) return;
  const EventPtr origin = device.record(Queue::compute);
  device.host_wait(*origin);
  anchors_.fill({origin, Clock::now()});
}

void DeviceTimer::flush() {
  while (!pending_.empty()) settle_oldest();
}

void DeviceTimer::add(Pending pending) {
  // More than the pools let be in flight.
  constexpr size_t kMaxPending = 128;
  constexpr std::chrono::milliseconds kLongestLag(200);
  const Clock::time_point now = pending.submitted = Clock::now();
  pending_.push_back(std::move(pending));
  while (pending_.size() > kMaxPending ||
         (keeps_up_ && now - pending_.front().submitted > kLongestLag))
    settle_oldest();
}

void DeviceTimer::settle_oldest() {
  constexpr std::array kStageOfQueue{Stage::upload, Stage::compute, Stage::download};
  const Pending pending = std::move(pending_.front());
  pending_.pop_front();
  device_.host_wait(*pending.end);
  const Time duration = std::max(Time::zero(), device_.elapsed(*pending.begin, *pending.end));
  Anchor& anchor = anchors_[static_cast<size_t>(pending.queue)];
  if (anchor.event) {
    anchor = {pending.begin, anchor.time + device_.elapsed(*anchor.event, *pending.begin)};
  }
  statistics_->add({.stage = kStageOfQueue[static_cast<size_t>(pending.queue)],
                    .start = anchor.time,
                    .duration = duration,
                    .bytes = pending.bytes,
                    .busy = duration});
}

}  // namespace headrace
