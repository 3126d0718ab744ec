#include "io/media/tracks/track_queue.h"

namespace headrace::media {
namespace {

constexpr size_t kMaxQueuedBytes = size_t{64} << 20;

size_t footprint(const AVPacket& packet) {
  constexpr size_t kBookkeeping = 256;
  return packet.size + kBookkeeping;
}

}  // namespace

void TrackQueue::push(Time time, TrackPacket packet) {
  std::unique_lock lock(mutex_);
  bytes_ += footprint(*packet.packet);
  packets_.emplace(time, std::move(packet));
  const bool overflows = bytes_ > kMaxQueuedBytes;
  lock.unlock();
  if (overflows && relief_) relief_();
}

bool TrackQueue::is_half_full() {
  const std::lock_guard lock(mutex_);
  return bytes_ > kMaxQueuedBytes / 2;
}

std::vector<TrackPacket> TrackQueue::take_before(Time time) {
  const std::lock_guard lock(mutex_);
  std::vector<TrackPacket> taken;
  while (!packets_.empty() && packets_.begin()->first < time) {
    taken.push_back(std::move(packets_.extract(packets_.begin()).mapped()));
    bytes_ -= footprint(*taken.back().packet);
  }
  return taken;
}

}  // namespace headrace::media
