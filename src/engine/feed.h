#pragma once

#include <deque>
#include <functional>

#include "engine/chain.h"
#include "engine/result_queue.h"

namespace headrace {

// Work on the host at the two ends of a chain.
struct HostWork {
  // Changes a batch of input before it is uploaded. `position` counts from the sequence's start.
  std::function<void(std::byte* frames, int64_t position, int64_t count)> condition;
  // Gives a sink that takes the device's results, and writes the caller's to `results`. It gets
  // begin() again after each finish().
  std::function<std::shared_ptr<Sink>(Sink& results)> interpret;
};

// A chain that its caller drives: frames are pushed in and results pulled out, with no other
// thread between. Pushing never waits for a pull. One thread at a time calls it.
class Feed {
 public:
  enum class Wait {
    for_all,     // all that the frames so far allow
    overlapping  // leaves the latest batches to the device, so that it stays busy
  };

  // What a caller says of a picture.
  struct Stamp {
    std::optional<Time> time;  // none: at an even rate
    Scan scan = Scan::progressive;
  };

  // `buffering.readers` is how many batches can be borrowed at once.
  Feed(Device& device, std::span<Operator* const> operators, const StreamFormat& input,
       Buffering buffering, int threads, HostWork work = {});
  ~Feed();

  const StreamFormat& output_format() const { return results_.format(); }
  int64_t batch_frames() const { return chain_.buffering().batch_frames; }
  // How many frames have been pushed in this sequence.
  int64_t position() const { return position_; }
  bool can_borrow() const { return std::ssize(borrowed_) < chain_.buffering().readers; }

  // A buffer for a batch. Pushing its first frames copies nothing and gives it back, as finish()
  // does.
  FrameView borrow();
  // Throws UsageError for frames in a buffer that has been given back, or more than it holds.
  void check_borrowed(const FrameView& frames) const;
  // Frames without a keeper are done with on return, even on the device: the stream that uses them
  // next is not known. `stamps` has one for each picture, or none.
  void push(const FrameView& frames, std::span<const Stamp> stamps = {});
  // Ends the sequence. The next push() starts another.
  void finish();

  int64_t available(Wait wait);
  // Of those: up to `most` of one batch, where they lie. They stay until the next call of these
  // two.
  ResultQueue::Taken pull(int64_t most, bool on_device);
  // Frees their slot sooner than that, which may save the next results a copy.
  void release() { results_.release(); }
  // Copies `count` of those to the start of `into`, and adds what is known of each to `info`.
  void pull_into(const FrameView& into, int64_t count, std::vector<FrameInfo>* info);

 private:
  void receive(Lease slot);
  void interpret_until(size_t left);
  int slots_in_flight(Wait wait) const;
  std::optional<BorrowedBuffer> as_borrowed(const FrameView& frames) const;
  void push_batch(const FrameView& frames, std::span<const Stamp> stamps);
  void submit(Lease slot, int64_t count, std::span<const Stamp> stamps);
  void describe(Slot& slot, int64_t count, std::span<const Stamp> stamps);

  Device& device_;
  const StreamFormat input_;
  HostWork work_;
  FrameCopier copier_;
  // Before the members whose leases point into its pools.
  Chain chain_;
  ResultQueue results_;
  std::shared_ptr<Sink> interpreter_;
  std::deque<Lease> uninterpreted_;
  std::vector<Lease> borrowed_;
  EventPtr resident_copied_;
  int64_t position_ = 0;
  bool keeps_results_on_device_ = false;
};

}  // namespace headrace
