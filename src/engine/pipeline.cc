#include "engine/pipeline.h"

#include <algorithm>
#include <exception>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "backend/cpu/cpu_device.h"

namespace headrace {
namespace {

Buffering with_readers(const Pipeline& pipeline, const Device& device) {
  Buffering buffering = pipeline.buffering;
  if (buffering.readers == 0) {
    // Beside a GPU the cores have little else to do. On the CPU most of them must compute.
    const int eighths = device.info().is_gpu ? 7 : 2;
    const int cores = pipeline.threads > 0 ? pipeline.threads : available_cores();
    buffering.readers = std::clamp(
        cores * eighths / 8, 1, std::min(pipeline.source->useful_readers(), pipeline.max_readers));
  }
  return buffering;
}

int64_t wanted_frames(const Slot& slot) {
  return slot.count - std::ranges::count(slot.info, true, &FrameInfo::is_preroll);
}

size_t leading_preroll(const Slot& slot) {
  return std::ranges::find(slot.info, false, &FrameInfo::is_preroll) - slot.info.begin();
}

// Pre-roll and post-roll lie only at the two ends of a stream.
HostBatch without_preroll(const Slot& slot, const StreamFormat& format) {
  const size_t first = leading_preroll(slot);
  const auto count = static_cast<size_t>(wanted_frames(slot));
  return {slot.host.subspan(first * format.frame_stride()), format.frame_stride(),
          format.frame_bytes(), count,
          std::span(slot.info).subspan(first, slot.info.empty() ? 0 : count)};
}

// The part of a run that has one input format: its readers, its writer, and the calling thread,
// which submits.
class Segment {
 public:
  Segment(const Pipeline& pipeline, Device& device, Statistics& statistics, StopFlag& stop)
      : pipeline_(pipeline),
        device_(device),
        statistics_(statistics),
        stop_(stop),
        input_(pipeline.source->format()),
        chain_(device, pipeline.operators, input_, with_readers(pipeline, device), &statistics,
               [this](Lease slot) {
                 to_write_.push({std::move(slot), frames_pushed_, latest_read_});
               }) {}

  void run() {
    if (pipeline_.observer != nullptr) chain_.show_to(*pipeline_.observer);
    if (pipeline_.is_watched) chain_.keep_statistics_current();
    for (Sink* sink : pipeline_.sinks) {
      if (sink->takes_pictures_on(device_)) resident_sinks_.insert(sink);
      sink->begin(chain_.output_format());
    }
    chain_.skip_downloads(resident_sinks_.size() == pipeline_.sinks.size());
    std::vector<std::jthread> threads;
    guard([&] {
      threads.emplace_back([this] { guard([this] { write(); }); });
      for (int lane = 0; lane < chain_.buffering().readers; ++lane) {
        threads.emplace_back([this, lane] { guard([this, lane] { read(lane); }); });
      }
      submit();
    });
    threads.clear();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct Arrival {
    Lease slot;
    bool discontinuity = false;
    Clock::time_point read_at;
  };

  struct Departure {
    Lease slot;
    int64_t frames_pushed = 0;
    Clock::time_point read_at;
  };

  // Runs one thread's work. The first failure ends every wait in the other threads.
  void guard(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      std::call_once(failed_, [this] {
        failure_ = std::current_exception();
        stop_ = true;
        chain_.abort();
        to_submit_.abort();
        to_write_.abort();
      });
    }
  }

  void read(int lane) {
    while (true) {
      // Outside the guard, so that a failure is on record before the promise breaks.
      std::promise<Arrival> arrival;
      bool has_read = false;
      guard([&] { has_read = read_batch(lane, arrival); });
      if (!has_read) return;
    }
  }

  // Takes its place in the stream's order under the lock, and does the bulk of the work outside it.
  bool read_batch(int lane, std::promise<Arrival>& arrival) {
    std::unique_lock lock(source_mutex_);
    if (source_ended_) return false;
    Lease slot = chain_.acquire();
    const Clock::time_point start = Clock::now();
    ReadResult result;
    if (!stop_ || pipeline_.source->has_frames_in_hand()) {
      result = pipeline_.source->read(
          {slot->host, input_.frame_stride(), static_cast<size_t>(chain_.next_batch_frames()),
           pipeline_.latency, device_.info().is_gpu ? Consumer::bus : Consumer::cores,
           !slot->pinned && input_.kind == FrameKind::picture, delay_,
           slot->pinned ? &device_ : nullptr});
    }
    if (result.count == 0) {
      source_ended_ = true;
      to_submit_.close();
      return false;
    }
    to_submit_.push(arrival.get_future());
    const Time in_order = Clock::now() - start;
    lock.unlock();

    slot->borrowed->memory = std::move(result.borrowed);
    slot->surfaces = std::move(result.surfaces);
    if (result.complete) result.complete();
    const Time duration = Clock::now() - start;
    slot->count = static_cast<int64_t>(result.count);
    slot->info = std::move(result.info);
    statistics_.add({Stage::read, lane, start, duration, result.count * input_.frame_bytes(),
                     std::max(in_order, duration / chain_.buffering().readers)},
                    wanted_frames(*slot));
    arrival.set_value({std::move(slot), result.discontinuity, start + duration});
    return true;
  }

  void submit() {
    while (auto pending = to_submit_.pop()) {
      Arrival arrival = pending->get();
      if (arrival.discontinuity) chain_.drain(true);
      frames_pushed_ += wanted_frames(*arrival.slot);
      latest_read_ = arrival.read_at;
      chain_.push(std::move(arrival.slot));
      // Steps that give no result would show no progress.
      if (input_.planes.empty() || chain_.is_decimated())
        statistics_.set_frames_done(frames_pushed_);
      // Live input must not wait for later frames to push it through.
      if (chain_.awaits_measurements() && !to_submit_.is_ready(pipeline_.latency))
        chain_.catch_up();
    }
    chain_.drain();
    to_write_.close();
    chain_.flush();
  }

  void write() {
    const StreamFormat& format = chain_.output_format();
    while (const auto departure = to_write_.pop()) {
      const Slot& slot = *departure->slot;
      device_.host_wait(*slot.last_use);
      const HostBatch batch = without_preroll(slot, format);
      const Clock::time_point start = Clock::now();
      const auto before = std::span(slot.info).first(leading_preroll(slot));
      const auto after = std::span(slot.info).subspan(before.size() + batch.info.size());
      for (Sink* sink : pipeline_.sinks) {
        if (!before.empty()) sink->pass_preroll(before);
        if (batch.count > 0 && resident_sinks_.contains(sink)) {
          sink->write_resident(
              {slot.address() + before.size() * batch.stride, batch.stride, batch.info});
        } else if (batch.count > 0) {
          sink->write(batch);
        }
        if (!after.empty()) sink->pass_preroll(after);
      }
      const Time duration = Clock::now() - start;
      statistics_.add({Stage::write, 0, start, duration, batch.count * batch.frame_bytes, duration},
                      wanted_frames(slot));
      delay_ = start + duration - departure->read_at;
      statistics_.set_frames_done(departure->frames_pushed);
    }
  }

  const Pipeline& pipeline_;
  Device& device_;
  Statistics& statistics_;
  StopFlag& stop_;
  const StreamFormat input_;
  // Before the channels, whose leases point into its pools.
  Chain chain_;
  Channel<std::future<Arrival>> to_submit_;
  Channel<Departure> to_write_;
  std::set<Sink*> resident_sinks_;
  int64_t frames_pushed_ = statistics_.totals().frames_in;
  Clock::time_point latest_read_;
  std::atomic<Time> delay_{};

  std::mutex source_mutex_;
  bool source_ended_ = false;
  std::once_flag failed_;
  std::exception_ptr failure_;
};

}  // namespace

void run(const Pipeline& pipeline, Device& device, Statistics& statistics, StopFlag& stop) {
  // Freeing pinned memory is slow, so the last segment keeps its own until the output is whole.
  std::optional<Segment> segment;
  do {
    segment.emplace(pipeline, device, statistics, stop).run();
  } while (!stop && pipeline.source->next_format());

  // An encoder may still hold many frames, so finishing counts as writing.
  const Clock::time_point start = Clock::now();
  for (Sink* sink : pipeline.sinks) sink->finish();
  const Time duration = Clock::now() - start;
  statistics.add({Stage::write, 0, start, duration, 0, duration});
}

}  // namespace headrace
