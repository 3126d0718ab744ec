#include "engine/chain.h"

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"

namespace headrace {
namespace {

class SlotOutput final : public Output {
 public:
  SlotOutput(Slot& slot, const StreamFormat& format, int64_t capacity)
      : slot_(slot), format_(format), stride_(format.frame_stride()), capacity_(capacity) {}

  Address add_picture(FrameInfo info) override {
    const Address address = add(FrameKind::picture, 1);
    slot_.info.push_back(std::move(info));
    return address;
  }

  Address add_samples(int64_t count) override { return add(FrameKind::sample, count); }

 private:
  Address add(FrameKind kind, int64_t count) {
    if (kind != format_.kind || count < 0 || slot_.count + count > capacity_) {
      throw Error("an operator gave more frames than it declared, or frames of another kind");
    }
    slot_.count += count;
    return slot_.address() + (slot_.count - count) * stride_;
  }

  Slot& slot_;
  const StreamFormat& format_;
  size_t stride_;
  int64_t capacity_;
};

}  // namespace

void Buffering::check_for_pictures() const {
  constexpr int64_t kMaxPictures = 256;
  if (batch_frames > kMaxPictures)
    throw UsageError("a batch is at most {} frames, not {}", kMaxPictures, batch_frames);
}

Chain::Chain(Device& device, std::span<Operator* const> operators, const StreamFormat& input,
             Buffering buffering, Statistics* statistics, Receiver receiver)
    : device_(device),
      buffering_(buffering),
      receiver_(std::move(receiver)),
      timer_(device, statistics) {
  links_.push_back({.format = input});
  try {
    prepare(operators);
    choose_buffering();
    allocate();
  } catch (...) {
    device_.quiesce();
    throw;
  }
}

Chain::~Chain() {
  device_.quiesce();
  if (observer_ != nullptr) observer_->end();
}

void Chain::show_to(Observer& observer) {
  observer_ = &observer;
  for (size_t i = 0; i < steps_.size() && links_[i].format.kind == FrameKind::picture; ++i) {
    if (steps_[i].contract.future > 0 || steps_[i].measuring) observed_step_ = i;
  }
  observer.begin(device_, links_[observed_step_].format, output_format());
}

void Chain::prepare(std::span<Operator* const> operators) {
  if (operators.empty()) throw Error("a pipeline needs at least one operator");
  for (Operator* op : operators) {
    Step& step = steps_.emplace_back(Step{.op = op, .compute = std::make_unique<Compute>(device_)});
    step.contract = op->prepare(links_.back().format, *step.compute);
    const Contract& contract = step.contract;
    if (std::min({contract.past, contract.future, contract.drains}) < 0 ||
        std::min({contract.consumes, contract.produces, contract.decimation}) < 1) {
      throw Error("an operator declared a negative history or a rate of zero");
    }
    if (contract.measured_bytes > 0 &&
        (contract.past == 0 || links_.back().format.kind != FrameKind::picture)) {
      throw Error("an operator declared measurements of samples, or without a past");
    }
    links_.push_back({.format = contract.output});
  }
}

void Chain::choose_buffering() {
  // What one input frame grows to at its largest, and the slots that history can pin down.
  double frames = 1;
  const auto input_bytes = static_cast<double>(links_.front().format.frame_stride());
  double widest_bytes = input_bytes;
  int64_t held = 0;
  bool wants_long_batches = false;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Contract& contract = steps_[i].contract;
    frames *= static_cast<double>(contract.produces) / static_cast<double>(contract.consumes) /
              static_cast<double>(contract.decimation);
    widest_bytes =
        std::max(widest_bytes, frames * static_cast<double>(contract.output.frame_stride()));
    wants_long_batches = wants_long_batches || contract.wants_long_batches;
    held += History::max_slots_held(links_[i].format, contract);
  }

  // A GPU wants copies long enough to hide the cost of a command; a CPU wants to stay in cache.
  const bool copies = device_.info().backend != Backend::cpu;
  constexpr double kMiB = 1 << 20;
  const auto cached_bytes = static_cast<double>(buffering_.cpu_batch_bytes);
  // In shorter batches, the launches of a long chain are too small to fill a GPU.
  const double history_bytes = (copies ? 384 : 256) * kMiB;
  const double batch_bytes = std::min(copies || wants_long_batches ? 16 * kMiB : cached_bytes,
                                      history_bytes / static_cast<double>(held + 1));
  const bool is_sound = links_.front().format.kind == FrameKind::sample;
  if (!is_sound) buffering_.check_for_pictures();
  const bool is_banded = steps_.front().contract.works_in_bands && held == 0;
  if (buffering_.batch_frames == 0) {
    const double most = is_sound ? 1 << 16 : is_banded ? 256 : 16;
    double batch = batch_bytes / std::max(widest_bytes, 1.0);
    // Tables and sums are read from memory once a batch.
    if (is_banded) batch = std::max(batch, std::min(8.0, 64 * kMiB / widest_bytes));
    // Each reader has a pinned slot of its own.
    if (copies) batch = std::min(batch, 8 * kMiB / std::max(input_bytes, 1.0));
    buffering_.batch_frames = static_cast<int64_t>(std::clamp(batch, 1.0, most));
  }
  // Very large frames get fewer slots.
  const auto affordable = static_cast<int>(std::clamp(256 * kMiB / widest_bytes, 2.0, 64.0));
  if (buffering_.depth == 0) buffering_.depth = std::min(copies ? 6 : 2, affordable);
  buffering_.readers = std::clamp(buffering_.readers, 1, affordable);
  // Results that come seldom never queue, and their slots are slow to pin.
  output_slots_ = is_decimated() && frames < 0.1 ? std::min(buffering_.depth, 2) : buffering_.depth;
}

int64_t Chain::max_results(size_t step, int64_t steps) const {
  const Contract& contract = steps_[step].contract;
  const int64_t channels = contract.output.channels;
  const int64_t groups = 1 + (divide_up(steps, channels) - 1) / contract.decimation;
  return std::min(steps, channels * groups) * contract.produces;
}

void Chain::allocate() {
  const bool copies = device_.allocate(1)->host_bytes().empty();
  // Measurements come back behind earlier downloads, so waiting for the latest would empty the
  // queues.
  const int slack = copies ? divide_up(buffering_.depth, 2) : 0;
  links_.front().slot_frames = buffering_.batch_frames;
  for (size_t i = 0; i < steps_.size(); ++i) {
    Step& step = steps_[i];
    const Link& link = links_[i];
    step.max_steps = divide_up(link.slot_frames, step.contract.consumes);
    links_[i + 1].slot_frames = std::max(max_results(i, step.max_steps), step.contract.drains);
    step.history = History::create(device_, link.format, step.contract, link.slot_frames);
    if (step.contract.measured_bytes == 0) continue;
    step.measuring = std::make_unique<MeasurementQueue>(device_, timer_, link.format, step.contract,
                                                        link.slot_frames, slack);
  }

  using enum SlotPool::Reach;
  const auto make_pool = [&](const Link& link, int64_t slots, SlotPool::Reach reach) {
    return std::make_unique<SlotPool>(device_, slots, link.slot_frames * link.format.frame_stride(),
                                      reach);
  };
  for (size_t i = 0; i < steps_.size(); ++i) {
    Link& link = links_[i];
    const int64_t held = History::max_slots_held(link.format, steps_[i].contract) +
                         (steps_[i].measuring ? slack : 0);
    if (i > 0) {
      // Between operators one spare slot is enough: the compute queue orders its reuse.
      link.pool = make_pool(link, held + 1, device_only);
    } else if (copies) {
      link.pool = make_pool(link, held + buffering_.depth, device_only);
      staging_ = make_pool(link, buffering_.depth + buffering_.readers, host_only);
    } else {
      link.pool = make_pool(link, held + buffering_.depth + buffering_.readers, host_and_device);
    }
  }
  links_.back().pool = make_pool(links_.back(), output_slots_, host_and_device);
}

int64_t Chain::next_batch_frames() const {
  if (observer_ == nullptr) return buffering_.batch_frames;
  const bool is_costly = std::ranges::any_of(
      steps_, [](const Step& step) { return step.contract.wants_long_batches; });
  return std::clamp<int64_t>(observer_->max_frames_at_once(is_costly), 1, buffering_.batch_frames);
}

Lease Chain::acquire() {
  Lease slot = (staging_ ? staging_ : links_.front().pool)->acquire();
  if (const EventPtr last_use = std::move(slot->last_use)) device_.host_wait(*last_use);
  slot->surfaces.clear();
  return slot;
}

void Chain::push(Lease slot) {
  if (slot->count == 0) return;
  start_sequence();
  if (const StreamFormat& input = links_.front().format;
      observer_ != nullptr && input.kind == FrameKind::sample) {
    observer_->hear(
        {slot->host, input.frame_stride(), input.frame_bytes(), static_cast<size_t>(slot->count)});
  }
  deliver(0, staging_ ? upload(*slot) : std::move(slot));
}

void Chain::push_resident(const std::function<void(Slot&)>& fill) {
  start_sequence();
  Lease slot = links_.front().pool->acquire();
  fill(*slot);
  deliver(0, std::move(slot));
}

bool Chain::accepts_borrowed(bool lasts) const {
  const StreamFormat& format = links_.front().format;
  return !staging_ && format.kind == FrameKind::picture &&
         (lasts || History::max_slots_held(format, steps_.front().contract) == 0);
}

void Chain::start_sequence() {
  for (Step& step : steps_) {
    if (std::exchange(step.in_sequence, true)) continue;
    step.history->restart();
    if (step.measuring) step.measuring->restart();
    step.op->reset(*step.compute);
  }
}

Lease Chain::upload(Slot& staged) {
  Lease slot = links_.front().pool->acquire();
  slot->count = staged.count;
  slot->info = std::move(staged.info);
  if (!staged.surfaces.empty()) {
    if (!surface_kernel_) surface_kernel_ = load_surface_kernel(device_);
    import_surfaces(device_, timer_, *surface_kernel_, links_.front().format, staged, *slot);
    return slot;
  }
  const size_t bytes = links_.front().format.batch_bytes(staged.count);
  if (bytes == 0) return slot;
  if (slot->last_use) device_.queue_wait(Queue::upload, slot->last_use);
  staged.last_use = timer_.time(Queue::upload, bytes,
                                [&] { device_.upload(slot->address(), staged.host.first(bytes)); });
  device_.queue_wait(Queue::compute, staged.last_use);
  return slot;
}

bool Chain::awaits_measurements() const {
  return std::any_of(steps_.begin(), steps_.end(), [](const Step& step) {
    return step.measuring && !step.measuring->is_empty();
  });
}

void Chain::catch_up() {
  for (size_t i = 0; i < steps_.size(); ++i) drain_measurements(i);
}

void Chain::drain(bool goes_on) {
  for (size_t i = 0; i < steps_.size(); ++i) {
    Step& step = steps_[i];
    if (goes_on && step.contract.decimation > 1) return;
    if (!std::exchange(step.in_sequence, false)) continue;
    drain_measurements(i);
    step.history->end();
    process_ready(i);

    Lease slot = links_[i + 1].pool->acquire();
    SlotOutput output(*slot, step.contract.output, step.contract.drains);
    slot->last_use = timer_.time(Queue::compute, 0, [&] { step.op->drain(output, *step.compute); });
    deliver(i + 1, std::move(slot));
  }
}

void Chain::abort() {
  for (Link& link : links_) link.pool->abort();
  if (staging_) staging_->abort();
}

// deliver() and process_ready() call each other, once for each operator down the chain.
void Chain::deliver(size_t link, Lease slot) {
  if (slot->count == 0) return;
  if (link == steps_.size()) {
    download(std::move(slot));
    return;
  }
  Step& step = steps_[link];
  if (!step.measuring) return admit(link, std::move(slot));
  step.measuring->enter(std::move(slot), *step.op, *step.compute);
  if (step.measuring->is_overfull()) admit(link, step.measuring->leave());
}

void Chain::admit(size_t index, Lease slot) {
  steps_[index].history->append(std::move(slot));
  process_ready(index);
}

void Chain::drain_measurements(size_t index) {
  MeasurementQueue* measuring = steps_[index].measuring.get();
  while (measuring != nullptr && !measuring->is_empty()) admit(index, measuring->leave());
}

void Chain::process_ready(size_t index) {
  Step& step = steps_[index];
  History& history = *step.history;
  while (history.select(step.max_steps)) {
    Lease slot = links_[index + 1].pool->acquire();
    SlotOutput output(*slot, step.contract.output,
                      max_results(index, divide_up(history.size(), step.contract.consumes)));
    slot->last_use =
        timer_.time(Queue::compute, 0, [&] { step.op->process(history, output, *step.compute); });
    if (observer_ != nullptr && index + 1 < steps_.size()) {
      // The operator's input stays in hand until the observer has seen what the last one made of
      // it.
      deliver(index + 1, std::move(slot));
      history.consume(device_.record(Queue::compute));
      continue;
    }
    if (observer_ != nullptr) {
      observer_->see({*steps_[observed_step_].history, history, *slot});
      slot->last_use = device_.record(Queue::compute);
    }
    history.consume(slot->last_use);
    deliver(index + 1, std::move(slot));
  }
}

void Chain::download(Lease slot) {
  const size_t bytes = output_format().batch_bytes(slot->count);
  if (slot->pinned && bytes > 0 && !skips_downloads_) {
    device_.queue_wait(Queue::download, slot->last_use);
    slot->last_use = timer_.time(Queue::download, bytes, [&] {
      device_.download(slot->host.first(bytes), slot->address());
    });
  }
  receiver_(std::move(slot));
}

}  // namespace headrace
