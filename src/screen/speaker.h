#pragma once

#include <deque>
#include <mutex>
#include <span>

#include "engine/statistics.h"
#include "screen/libraries.h"

namespace headrace::screen {

// Plays stereo sound by its times in the stream, with silence where there is none, and says what
// time is being heard.
class Speaker {
 public:
  static constexpr int kRate = 48000;
  using Instant = std::array<float, 2>;

  // Throws Error if there is no device.
  Speaker();
  Speaker(const Speaker&) = delete;
  Speaker& operator=(const Speaker&) = delete;
  ~Speaker();

  // Forgets all sound, and waits for hold_at().
  void clear();
  // After what it has already. `first` counts instants from the stream's start.
  void add(int64_t first, std::span<const Instant> sound);
  // How far it has sound that is yet to be played.
  std::optional<Time> has_until() const;

  // It never goes back.
  void hold_at(Time time);
  void play();
  // None until the device has taken sound since play(), or if it has stopped doing so.
  std::optional<Time> heard_at(Clock::time_point now) const;
  void set_gain(float gain);

 private:
  struct Piece {
    int64_t end() const { return first + std::ssize(sound); }

    int64_t first = 0;
    std::vector<Instant> sound;
  };

  void supply(std::span<Instant> buffer);
  void move_to(int64_t position);

  Subsystem audio_{SDL_INIT_AUDIO};
  mutable std::mutex mutex_;
  std::deque<Piece> pieces_;
  std::optional<int64_t> position_;  // of the next buffer
  bool is_playing_ = false;
  std::optional<Clock::time_point> supplied_at_;
  float gain_ = 1;
  SDL_AudioDeviceID device_ = 0;
};

}  // namespace headrace::screen
