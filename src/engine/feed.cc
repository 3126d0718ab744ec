#include "engine/feed.h"

#include <algorithm>

#include "backend/cpu/cpu_device.h"
#include "base/error.h"

namespace headrace {
namespace {

using Caching = FrameCopier::Caching;

// While the caller is between calls the cores stand idle, and the more of them, the more is lost.
Buffering for_threads(Buffering buffering, int threads) {
  constexpr size_t kBytesPerThread = size_t{2} << 20;
  buffering.cpu_batch_bytes = kBytesPerThread * std::clamp(usable_threads(threads), 2, 16);
  return buffering;
}

// Apart from the step from frame to frame.
bool has_same_planes(const FrameView& a, const FrameView& b, const StreamFormat& format) {
  for (size_t i = 0; i < format.planes.size(); ++i) {
    const PlaneView& one = a.planes.at(i);
    const PlaneView& other = b.planes.at(i);
    if (one.host != other.host ||
        (format.planes[i].rows > 1 && one.strides.row != other.strides.row) ||
        (format.planes[i].columns > 1 && one.strides.column != other.strides.column) ||
        (a.count > 1 && one.strides.frame != a.planes[0].strides.frame))
      return false;
  }
  return true;
}

}  // namespace

Feed::Feed(Device& device, std::span<Operator* const> operators, const StreamFormat& input,
           Buffering buffering, int threads, HostWork work)
    : device_(device),
      input_(input),
      work_(std::move(work)),
      copier_(device, threads),
      chain_(device, operators, input, for_threads(buffering, threads), nullptr,
             [this](Lease slot) { receive(std::move(slot)); }),
      results_(device, copier_) {
  if (work_.interpret) interpreter_ = work_.interpret(results_);
  (interpreter_ ? *interpreter_ : results_).begin(chain_.output_format());
}

Feed::~Feed() { device_.quiesce(); }

FrameView Feed::borrow() {
  const Slot& slot = *borrowed_.emplace_back(chain_.acquire());
  slot.borrowed->memory = {};
  return FrameView::of(input_, slot.host.data(), {}, batch_frames());
}

void Feed::check_borrowed(const FrameView& frames) const {
  const std::byte* first = frames.planes[0].host;
  if (frames.count == 0 || !chain_.holds_input_at(first)) return;
  const auto slot =
      std::ranges::find_if(borrowed_, [&](const Lease& one) { return one->holds(first); });
  if (slot == borrowed_.end())
    throw UsageError("this buffer has been given back; borrow again for each push");
  if (!(*slot)->holds(frames.part(frames.count - 1, 1).planes[0].host))
    throw UsageError("{} frames do not fit in the borrowed buffer", frames.count);
}

void Feed::push(const FrameView& frames, std::span<const Stamp> stamps) {
  keeps_results_on_device_ = frames.is_on_device && !interpreter_;
  chain_.skip_downloads(keeps_results_on_device_);
  const auto found = std::ranges::find(borrowed_, frames.planes[0].host,
                                       [](const Lease& slot) { return slot->host.data(); });
  Lease slot;
  if (found != borrowed_.end()) {
    slot = std::move(*found);
    borrowed_.erase(found);
    const FrameView buffer = FrameView::of(input_, slot->host.data(), {}, frames.count);
    if (frames.count <= batch_frames() && has_same_planes(frames, buffer, input_) &&
        (frames.count < 2 || frames.planes[0].strides.frame == buffer.planes[0].strides.frame))
      return submit(std::move(slot), frames.count, stamps);
  }
  for (int64_t first = 0; first < frames.count; first += batch_frames()) {
    const FrameView batch = frames.part(first, batch_frames());
    push_batch(batch, stamps.empty() ? stamps : stamps.subspan(first, batch.count));
  }
  if (const EventPtr copied = std::move(resident_copied_)) device_.host_wait(*copied);
}

void Feed::push_batch(const FrameView& frames, std::span<const Stamp> stamps) {
  if (frames.is_on_device) {
    return chain_.push_resident([&](Slot& slot) {
      copier_.copy(FrameView::of(input_, nullptr, slot.address(), frames.count), frames, input_);
      resident_copied_ = device_.record(Queue::compute);
      describe(slot, frames.count, stamps);
    });
  }
  Lease slot = chain_.acquire();
  slot->borrowed->memory = {};
  if (std::optional<BorrowedBuffer> borrowed = as_borrowed(frames)) {
    copier_.touch(*borrowed);
    slot->borrowed->memory = std::move(*borrowed);
  } else if (frames.planes[0].host != nullptr) {
    const bool goes_by_bus = device_.info().is_gpu && !work_.condition;
    copier_.copy(FrameView::of(input_, slot->host.data(), {}, frames.count), frames, input_,
                 goes_by_bus ? Caching::bypass : Caching::keep);
  }
  submit(std::move(slot), frames.count, stamps);
}

std::optional<BorrowedBuffer> Feed::as_borrowed(const FrameView& frames) const {
  std::byte* first = frames.planes[0].host;
  const auto bytes = static_cast<int64_t>(input_.frame_bytes());
  const int64_t stride = frames.count > 1 ? frames.planes[0].strides.frame : bytes;
  if (first == nullptr || work_.condition || !chain_.accepts_borrowed(frames.keeper != nullptr) ||
      stride < bytes ||
      (reinterpret_cast<uintptr_t>(first) | stride) % sample_bytes(input_.sample_type) != 0 ||
      !has_same_planes(frames, FrameView::of(input_, first, {}, frames.count), input_))
    return std::nullopt;
  return BorrowedBuffer{{frames.keeper, first},
                        static_cast<size_t>((frames.count - 1) * stride + bytes),
                        static_cast<size_t>(stride)};
}

void Feed::submit(Lease slot, int64_t count, std::span<const Stamp> stamps) {
  if (work_.condition && count > 0) work_.condition(slot->host.data(), position_, count);
  describe(*slot, count, stamps);
  chain_.push(std::move(slot));
}

void Feed::describe(Slot& slot, int64_t count, std::span<const Stamp> stamps) {
  slot.count = count;
  if (input_.kind == FrameKind::picture) slot.info.resize(count);
  if (input_.rate.numerator != 0) set_even_times(slot.info, position_, input_.rate);
  for (size_t i = 0; i < std::min(stamps.size(), slot.info.size()); ++i) {
    slot.info[i].time = stamps[i].time.value_or(slot.info[i].time);
    slot.info[i].scan = stamps[i].scan;
  }
  position_ += count;
}

void Feed::finish() {
  borrowed_.clear();
  if (std::exchange(position_, 0) == 0) return;
  chain_.drain();
  if (!interpreter_) return;
  interpret_until(0);
  interpreter_->finish();
  interpreter_->begin(chain_.output_format());
}

// The chain must find a free slot for its next result.
void Feed::receive(Lease slot) {
  const int max_slots = chain_.output_slots() - 1;
  if (interpreter_) {
    uninterpreted_.push_back(std::move(slot));
    return interpret_until(max_slots);
  }
  const bool is_on_host =
      !keeps_results_on_device_ || !slot->pinned || output_format().planes.empty();
  results_.add(std::move(slot), is_on_host);
  results_.give_back_slots(max_slots);
}

void Feed::interpret_until(size_t left) {
  const StreamFormat& format = chain_.output_format();
  for (; uninterpreted_.size() > left; uninterpreted_.pop_front()) {
    const Slot& slot = *uninterpreted_.front();
    device_.host_wait(*slot.last_use);
    interpreter_->write({slot.host, format.frame_stride(), format.frame_bytes(),
                         static_cast<size_t>(slot.count), slot.info});
  }
}

// That leaves one slot for the caller, one for the next push, and one free.
int Feed::slots_in_flight(Wait wait) const {
  const bool runs_at_once = device_.info().backend == Backend::cpu;
  return wait == Wait::for_all || runs_at_once ? 0 : std::max(chain_.output_slots() - 3, 0);
}

int64_t Feed::available(Wait wait) {
  if (wait == Wait::for_all) chain_.catch_up();
  interpret_until(slots_in_flight(wait));
  return results_.waiting(slots_in_flight(wait));
}

ResultQueue::Taken Feed::pull(int64_t most, bool on_device) {
  results_.release();
  return results_.take(most, on_device);
}

void Feed::pull_into(const FrameView& into, int64_t count, std::vector<FrameInfo>* info) {
  constexpr size_t kMaxCachedBytes = size_t{32} << 20;
  const Caching caching =
      output_format().batch_bytes(into.count) > kMaxCachedBytes ? Caching::bypass : Caching::keep;
  copier_.populate(into, count, output_format());
  for (int64_t done = 0; done < count;) {
    const auto [frames, known] = pull(count - done, into.is_on_device);
    copier_.copy(into.part(done, frames.count), frames, output_format(), caching);
    if (info != nullptr) info->insert(info->end(), known.begin(), known.end());
    done += frames.count;
  }
  if (into.is_on_device) device_.host_wait(*device_.record(Queue::compute));
  results_.release();
}

}  // namespace headrace
