#include "screen/speaker.h"

namespace headrace::screen {
namespace {

constexpr int kBufferInstants = Speaker::kRate / 100;

Time time_of_instant(int64_t index) { return time_of_frame(index, {Speaker::kRate, 1}); }

}  // namespace

Speaker::Speaker() {
  const auto callback = [](void* speaker, Uint8* buffer, int bytes) {
    static_cast<Speaker*>(speaker)->supply(
        {reinterpret_cast<Instant*>(buffer), bytes / sizeof(Instant)});
  };
  const SDL_AudioSpec wanted{.freq = kRate,
                             .format = AUDIO_F32SYS,
                             .channels = 2,
                             .samples = kBufferInstants,
                             .callback = callback,
                             .userdata = this};
  const Sdl& sdl = Sdl::get();
  device_ = sdl.open_audio(nullptr, 0, &wanted, nullptr, 0);
  if (device_ == 0) throw Error("{}", sdl.error());
  sdl.pause_audio(device_, 0);
}

Speaker::~Speaker() { Sdl::get().close_audio(device_); }

void Speaker::clear() {
  const std::lock_guard lock(mutex_);
  pieces_.clear();
  position_.reset();
  is_playing_ = false;
  supplied_at_.reset();
}

void Speaker::add(int64_t first, std::span<const Instant> sound) {
  const std::lock_guard lock(mutex_);
  pieces_.push_back({first, {sound.begin(), sound.end()}});
  if (position_) move_to(*position_);
}

std::optional<Time> Speaker::has_until() const {
  const std::lock_guard lock(mutex_);
  return pieces_.empty() ? std::nullopt : std::optional(time_of_instant(pieces_.back().end()));
}

void Speaker::hold_at(Time time) {
  const std::lock_guard lock(mutex_);
  is_playing_ = false;
  supplied_at_.reset();
  move_to(std::max<int64_t>(position_.value_or(INT64_MIN), std::llround(seconds(time) * kRate)));
}

void Speaker::play() {
  const std::lock_guard lock(mutex_);
  is_playing_ = true;
}

// SDL does not tell a device's latency. One takes a buffer as it starts on the one before.
std::optional<Time> Speaker::heard_at(Clock::time_point now) const {
  constexpr Time kLongestAbsence = std::chrono::milliseconds(500);
  const std::lock_guard lock(mutex_);
  if (!position_ || !supplied_at_ || now - *supplied_at_ > kLongestAbsence) return std::nullopt;
  const Time buffer = time_of_instant(kBufferInstants);
  return time_of_instant(*position_) - 2 * buffer + std::min<Time>(now - *supplied_at_, 2 * buffer);
}

void Speaker::set_gain(float gain) {
  const std::lock_guard lock(mutex_);
  gain_ = gain;
}

void Speaker::supply(std::span<Instant> buffer) {
  std::ranges::fill(buffer, Instant());
  const std::lock_guard lock(mutex_);
  if (!is_playing_ || !position_) return;
  const int64_t first = *position_;
  const int64_t end = first + std::ssize(buffer);
  for (const Piece& piece : pieces_) {
    for (int64_t at = std::max(first, piece.first); at < std::min(end, piece.end()); ++at) {
      const auto [left, right] = piece.sound[at - piece.first];
      buffer[at - first] = {gain_ * left, gain_ * right};
    }
  }
  move_to(end);
  supplied_at_ = Clock::now();
}

void Speaker::move_to(int64_t position) {
  position_ = position;
  while (!pieces_.empty() && pieces_.front().end() <= position) pieces_.pop_front();
}

}  // namespace headrace::screen
