#pragma once

#include <deque>

#include "backend/device.h"
#include "engine/statistics.h"

namespace headrace {

// Turns pairs of device events into spans. It reads them long after they complete, so that timing
// never makes the submitting thread wait.
class DeviceTimer {
 public:
  // Without statistics it times nothing, which saves a small packet half of its commands.
  DeviceTimer(Device& device, Statistics* statistics);

  // Times the commands that `submit` puts in `queue`, and gives the event that follows them.
  template <class Submit>
  EventPtr time(Queue queue, uint64_t bytes, Submit&& submit) {
    EventPtr begin = statistics_ != nullptr ? device_.record(queue) : nullptr;
    submit();
    EventPtr end = device_.record(queue);
    if (begin) add({queue, bytes, std::move(begin), end});
    return end;
  }

  // From now on the statistics lag by a moment at most, however slowly the batches come.
  void keep_up() { keeps_up_ = true; }
  // Waits for all timed work and accounts for it.
  void flush();

 private:
  struct Pending {
    Queue queue;
    uint64_t bytes;
    EventPtr begin;
    EventPtr end;
    Clock::time_point submitted{};
  };
  // An event whose host time is known. It moves along with the run, because a device measures
  // short intervals more exactly than long ones.
  struct Anchor {
    EventPtr event;
    Clock::time_point time;
  };

  void add(Pending pending);
  void settle_oldest();

  Device& device_;
  Statistics* statistics_;
  bool keeps_up_ = false;
  std::deque<Pending> pending_;
  std::array<Anchor, kQueueCount> anchors_;
};

}  // namespace headrace
