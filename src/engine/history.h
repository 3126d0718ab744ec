#pragma once

#include <memory>

#include "engine/operator.h"
#include "engine/slot_pool.h"

namespace headrace {

// One operator's input: the frames that have arrived and that it may still look at. All of its
// device work is on the compute queue.
class History : public Window {
 public:
  // `batch_frames` is the most that one slot brings.
  static std::unique_ptr<History> create(Device& device, const StreamFormat& format,
                                         const Contract& contract, int64_t batch_frames);
  // How many slots a history can hold on to between one append() and the next.
  static int64_t max_slots_held(const StreamFormat& format, const Contract& contract);

  explicit History(const Contract& contract)
      : past_(contract.past), future_(contract.future), consumes_(contract.consumes) {}

  int64_t size() const final { return size_; }
  int64_t position() const final { return position_; }
  bool has(int64_t frame) const final {
    return position_ + frame >= 0 && position_ + frame < arrived_;
  }

  // Starts a sequence.
  virtual void restart();
  // Everything that select() offered must have been consumed first.
  virtual void append(Lease slot) = 0;
  // Ends the sequence, so that select() offers the last frames.
  virtual void end();

  // Puts up to `max_steps` steps in the window. False if no step has its future yet.
  bool select(int64_t max_steps);
  // Moves past the window. `done` completes when the operator has finished with it.
  virtual void consume(const EventPtr& done);

 protected:
  const int64_t past_;
  const int64_t future_;
  const int64_t consumes_;
  int64_t arrived_ = 0;
  int64_t position_ = 0;
  int64_t size_ = 0;
  bool ended_ = false;
};

}  // namespace headrace
