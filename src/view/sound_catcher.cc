#include "view/sound_catcher.h"

#include <algorithm>
#include <utility>

namespace headrace::view {
namespace {

constexpr Time kSoundPatience = std::chrono::milliseconds(100);

}  // namespace

SoundCatcher::SoundCatcher(int channels, double rate)
    : channels_(channels),
      rate_(rate),
      burst_(std::clamp<int64_t>(static_cast<int64_t>(rate / 2), 64, (1 << 22) / channels)),
      allowance_(static_cast<double>(burst_)) {}

void SoundCatcher::add(const HostBatch& batch) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  allowance_ = std::min(allowance_ + 2 * rate_ * seconds(now - std::exchange(allowed_at_, now)),
                        static_cast<double>(burst_));
  const auto allowed = static_cast<int64_t>(allowance_);
  const int64_t first = std::exchange(passed_, passed_ + static_cast<int64_t>(batch.count));
  if (first != end_) {
    if (allowed < longest_piece()) return;
    samples_.clear();
  }
  if (held() > 2 * burst_) samples_.erase(samples_.begin(), samples_.end() - burst_ * channels_);
  const int64_t taken = std::min(passed_ - first, allowed);
  const auto* samples = reinterpret_cast<const float*>(batch.memory.data());
  samples_.insert(samples_.end(), samples, samples + taken * channels_);
  allowance_ -= static_cast<double>(taken);
  end_ = first + taken;
  grown_.notify_all();
}

SoundCatcher::Piece SoundCatcher::tail(int64_t frames) const {
  return {{samples_.end() - frames * channels_, samples_.end()}, end_};
}

SoundCatcher::Piece SoundCatcher::latest(int64_t frames, int64_t after) {
  std::unique_lock lock(mutex_);
  const auto is_there = [&] { return end_ > after && held() >= frames; };
  return tail(grown_.wait_for(lock, kSoundPatience, is_there) ? frames : 0);
}

SoundCatcher::Piece SoundCatcher::since(int64_t after) {
  std::unique_lock lock(mutex_);
  if (after < 0) after = end_;
  grown_.wait_for(lock, kSoundPatience, [&] { return end_ > after; });
  return tail(std::clamp<int64_t>(end_ - after, 0, held()));
}

}  // namespace headrace::view
