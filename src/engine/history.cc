#include "engine/history.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/error.h"

namespace headrace {
namespace {

// Pictures stay in the slots that they arrived in, so history costs no copy.
class PictureHistory final : public History {
 public:
  PictureHistory(const StreamFormat& format, const Contract& contract)
      : History(contract),
        stride_(format.frame_stride()),
        measured_bytes_(contract.measured_bytes) {}

  Address operator[](int64_t frame) const override {
    const auto [slot, index] = locate(frame);
    return slot->picture(index, stride_);
  }

  const FrameInfo& info(int64_t frame) const override {
    const auto [slot, index] = locate(frame);
    return slot->info.at(index);
  }

  std::span<const std::byte> measurements(int64_t frame) const override {
    const auto [slot, index] = locate(frame);
    return std::span(slot->measurements).subspan(index * measured_bytes_, measured_bytes_);
  }

  void restart() override {
    History::restart();
    first_held_ = 0;
  }

  void append(Lease slot) override {
    arrived_ += slot->count;
    slots_.push_back(std::move(slot));
  }

  void end() override {
    History::end();
    release_unreachable();
  }

  void consume(const EventPtr& done) override {
    History::consume(done);
    last_read_ = done;
    release_unreachable();
  }

 private:
  std::pair<const Slot*, size_t> locate(int64_t frame) const {
    if (frame < -past_ || frame >= size_ + future_) {
      throw Error("an operator read frame {}, outside the history that it declared", frame);
    }
    int64_t index = std::clamp<int64_t>(position_ + frame, 0, arrived_ - 1) - first_held_;
    auto slot = slots_.begin();
    for (; index >= (*slot)->count; ++slot) index -= (*slot)->count;
    return {slot->get(), index};
  }

  void release_unreachable() {
    const int64_t first_needed = ended_ && position_ == arrived_ ? arrived_ : position_ - past_;
    while (!slots_.empty() && first_held_ + slots_.front()->count <= first_needed) {
      first_held_ += slots_.front()->count;
      slots_.front()->last_use = last_read_;
      slots_.pop_front();
    }
  }

  size_t stride_;
  size_t measured_bytes_;
  std::deque<Lease> slots_;
  int64_t first_held_ = 0;
  EventPtr last_read_;
};

// Samples are copied, on the device, to the end of one run of memory. When that is full, the part
// still needed moves to its start. It does so sooner if that is cheap, so that small packets stay
// in a few pages and in the cache.
class SampleHistory final : public History {
 public:
  SampleHistory(Device& device, const StreamFormat& format, const Contract& contract,
                int64_t batch_frames)
      : History(contract),
        device_(device),
        compute_(device),
        stride_(format.frame_stride()),
        // Twice the most that is ever needed, so that the part moved never overlaps its new place.
        capacity_(2 * (past_ + consumes_ + 2 * future_ + batch_frames)),
        run_(compute_.allocate(capacity_ * stride_)) {}

  Address operator[](int64_t frame) const override { return address_of(position_ + frame); }

  const FrameInfo& info(int64_t /*frame*/) const override {
    throw Error("an operator asked for the picture details of a sample");
  }

  std::span<const std::byte> measurements(int64_t /*frame*/) const override { return {}; }

  void restart() override {
    History::restart();
    first_held_ = -past_;
    compute_.fill(run_, std::byte{0}, past_ * stride_);
  }

  void append(Lease slot) override {
    reserve(slot->count);
    compute_.copy(address_of(arrived_), slot->address(), slot->count * stride_);
    arrived_ += slot->count;
    slot->last_use = device_.record(Queue::compute);
  }

  void end() override {
    History::end();
    reserve(future_);
    compute_.fill(address_of(arrived_), std::byte{0}, future_ * stride_);
  }

 private:
  Address address_of(int64_t index) const { return run_ + (index - first_held_) * stride_; }

  void reserve(int64_t frames) {
    constexpr size_t kMinFreedBytes = size_t{32} << 10;
    const int64_t first_needed = position_ - past_;
    const int64_t freed = first_needed - first_held_;
    const bool is_cheap =
        freed >= 4 * (arrived_ - first_needed) && freed * stride_ >= kMinFreedBytes;
    if (!is_cheap && arrived_ + frames - first_held_ <= capacity_) return;
    compute_.copy(run_, address_of(first_needed), (arrived_ - first_needed) * stride_);
    first_held_ = first_needed;
  }

  Device& device_;
  Compute compute_;
  size_t stride_;
  int64_t capacity_;
  Address run_;
  int64_t first_held_ = 0;
};

}  // namespace

std::unique_ptr<History> History::create(Device& device, const StreamFormat& format,
                                         const Contract& contract, int64_t batch_frames) {
  if (format.kind == FrameKind::sample) {
    return std::make_unique<SampleHistory>(device, format, contract, batch_frames);
  }
  return std::make_unique<PictureHistory>(format, contract);
}

int64_t History::max_slots_held(const StreamFormat& format, const Contract& contract) {
  // Live input may bring a single frame in each slot.
  return format.kind == FrameKind::sample ? 0
                                          : contract.past + contract.future + contract.consumes - 1;
}

void History::restart() {
  arrived_ = position_ = size_ = 0;
  ended_ = false;
}

void History::end() { ended_ = true; }

bool History::select(int64_t max_steps) {
  const int64_t waiting = arrived_ - position_;
  const int64_t ready = ended_ ? waiting : (waiting - future_) / consumes_ * consumes_;
  size_ = std::clamp<int64_t>(ready, 0, max_steps * consumes_);
  return size_ > 0;
}

void History::consume(const EventPtr& /*done*/) { position_ += std::exchange(size_, 0); }

}  // namespace headrace
