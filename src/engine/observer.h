#pragma once

#include "engine/operator.h"
#include "engine/sink.h"
#include "engine/slot_pool.h"

namespace headrace {

// A batch of results on the device, with the frames that the operators have in hand.
struct Sight {
  // Of the last operator that looks ahead, or else of the first: the results were made from it.
  const Window& input;
  const Window& last_input;  // of the last operator
  const Slot& results;
};

// Looks on at a run, from the thread that submits. It may give the device commands that read the
// frames, and the run waits for as long as a call takes.
class Observer {
 public:
  virtual ~Observer() = default;

  // For each input format, once the operators are prepared.
  virtual void begin(Device& device, const StreamFormat& input, const StreamFormat& output) = 0;
  // Of the next batch, if it wants shorter ones. `is_costly` says that those slow an operator. The
  // readers call this.
  virtual int64_t max_frames_at_once(bool is_costly) const = 0;
  // Sound, before the operators get it.
  virtual void hear(const HostBatch& samples) = 0;
  virtual void see(const Sight& sight) = 0;
  // The device is idle, and what was allocated on it must go. It may come without a begin().
  virtual void end() noexcept = 0;
};

}  // namespace headrace
