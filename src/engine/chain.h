#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/copying/surface_importer.h"
#include "engine/device_timer.h"
#include "engine/history.h"
#include "engine/measurement_queue.h"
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

// How much a chain keeps in flight. None of it changes the output. Zero means choose.
struct Buffering {
  int64_t batch_frames = 0;
  // Batches that may wait at each end, besides those being read and those held as history.
  int depth = 0;
  int readers = 0;
  // What a batch that is chosen for the CPU may grow to along the chain.
  size_t cpu_batch_bytes = size_t{4} << 20;

  // Throws UsageError for a batch that only sound can have.
  void check_for_pictures() const;
};

// The device's part of a pipeline for one input format: upload, the operators, download. It waits
// only for a free output slot, and for measurements that it asked for some batches ago. One thread
// at a time calls push(), catch_up() and drain().
class Chain {
 public:
  // Gets each output batch, in order. Its host memory is ready once its `last_use` has completed.
  using Receiver = std::function<void(Lease)>;

  Chain(Device& device, std::span<Operator* const> operators, const StreamFormat& input,
        Buffering buffering, Statistics* statistics, Receiver receiver);
  ~Chain();

  const StreamFormat& output_format() const { return links_.back().format; }
  // With every choice made.
  const Buffering& buffering() const { return buffering_; }

  int output_slots() const { return output_slots_; }
  // Whether many frames may go in before a result comes out.
  bool is_decimated() const {
    return std::ranges::any_of(steps_,
                               [](const Step& step) { return step.contract.decimation > 1; });
  }

  // Before the first push. The observer must outlive the chain.
  void show_to(Observer& observer);

  // The statistics then lag by a moment at most.
  void keep_statistics_current() { timer_.keep_up(); }

  // How many frames the next input slot is to get at most. Any thread may call it.
  int64_t next_batch_frames() const;
  // Waits for an input slot that the device has finished with. Any thread may call it. The slot may
  // still hold a borrowed buffer, which the caller must replace or drop: that can take long.
  Lease acquire();
  // Whether that is in the host memory of any such slot.
  bool holds_input_at(const std::byte* place) const {
    return (staging_ ? staging_ : links_.front().pool)->holds(place);
  }
  void push(Lease slot);
  // For frames that are on the device already: `fill` puts them in the slot, on the compute queue.
  void push_resident(const std::function<void(Slot&)>& fill);
  // Whether it can compute on borrowed pictures. Unless they last, it must be done within push().
  bool accepts_borrowed(bool lasts) const;
  // While this is set, a result is ready on the device alone.
  void skip_downloads(bool skips) { skips_downloads_ = skips; }
  bool awaits_measurements() const;
  // Waits for all measurements, and does the work that they allow.
  void catch_up();
  // Ends the sequence. The next push() starts another. If the stream goes on, an operator that
  // thins it takes both for one.
  void drain(bool goes_on = false);
  // Waits until the device has finished, and brings the statistics up to date.
  void flush() { timer_.flush(); }
  // Makes every wait for a slot throw Aborted. Any thread may call it.
  void abort();

 private:
  // The frames between two operators, or at either end.
  struct Link {
    StreamFormat format;
    int64_t slot_frames = 0;
    std::unique_ptr<SlotPool> pool;
  };
  // Step i reads link i and writes link i + 1.
  struct Step {
    Operator* op = nullptr;
    std::unique_ptr<Compute> compute;
    Contract contract;
    int64_t max_steps = 0;
    std::unique_ptr<MeasurementQueue> measuring;  // none if it measures nothing
    std::unique_ptr<History> history;
    bool in_sequence = false;
  };

  void prepare(std::span<Operator* const> operators);
  void choose_buffering();
  void allocate();
  int64_t max_results(size_t step, int64_t steps) const;
  void start_sequence();
  Lease upload(Slot& staged);
  void deliver(size_t link, Lease slot);
  void admit(size_t index, Lease slot);
  void drain_measurements(size_t index);
  void process_ready(size_t index);
  void download(Lease slot);

  Device& device_;
  Buffering buffering_;
  Receiver receiver_;
  Observer* observer_ = nullptr;
  size_t observed_step_ = 0;  // whose input it sees
  DeviceTimer timer_;
  // Where readers put frames for a device with memory of its own. History holds none of these, so
  // a long one pins no memory.
  std::unique_ptr<SlotPool> staging_;
  std::unique_ptr<Kernel> surface_kernel_;  // once a surface has come
  std::vector<Link> links_;
  std::vector<Step> steps_;
  int output_slots_ = 0;
  bool skips_downloads_ = false;
};

}  // namespace headrace
