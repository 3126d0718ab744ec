#pragma once

#include <deque>
#include <optional>

#include "engine/device_timer.h"
#include "engine/operator.h"
#include "engine/slot_pool.h"

namespace headrace {

// Where batches of pictures wait, on their way to an operator's history, until the host has what
// the operator measured in them. Only the numbers are copied.
class MeasurementQueue {
 public:
  // Up to `slack` batches may stay in the line, so that the host seldom has to wait for one.
  MeasurementQueue(Device& device, DeviceTimer& timer, const StreamFormat& format,
                   const Contract& contract, int64_t batch_frames, size_t slack);

  // Starts a sequence.
  void restart() { previous_.reset(); }
  // The line must not be overfull.
  void enter(Lease pictures, Operator& op, Compute& compute);
  // Waits for the oldest batch, and gives it with its measurements.
  Lease leave();

  bool is_empty() const { return waiting_.empty(); }
  bool is_overfull() const { return waiting_.size() > slack_; }

 private:
  struct Waiting {
    Lease pictures;
    Lease numbers;
  };

  Device& device_;
  DeviceTimer& timer_;
  size_t picture_stride_;
  size_t measured_bytes_;
  size_t slack_;
  SlotPool pool_;
  std::deque<Waiting> waiting_;
  // Still here, or in the operator's past.
  std::optional<Address> previous_;
};

}  // namespace headrace
