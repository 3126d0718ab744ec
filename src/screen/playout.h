#pragma once

#include <deque>

#include "engine/statistics.h"
#include "screen/picture.h"

namespace headrace::screen {

// The queue of pictures, and the clock that says when each is due. A picture whose time is over is
// dropped. If the queue runs dry the clock waits, and with it the sound, so the two never part.
class Playout {
 public:
  enum class Sound {
    none,
    behind,  // the pictures, as it lies later in the file; or it has a gap
    ready
  };

  struct Counts {
    int64_t shown = 0;
    int64_t dropped = 0;
    int64_t stalls = 0;
  };

  explicit Playout(bool is_untimed = false) : is_untimed_(is_untimed) {}

  // For another run, whose pictures before `target` are passed over. A pause goes on.
  void restart(std::optional<Time> target);
  bool is_full() const;
  void add(TimedPicture picture);
  // No more will be added.
  void end();
  void set_sound(Sound sound) { sound_ = sound; }

  bool is_paused() const { return is_paused_; }
  void set_paused(bool is_paused, Clock::time_point now);
  // Pauses, and gives one more picture.
  void step(Clock::time_point now);

  // The picture to draw now, which takes `lead` to reach the screen.
  std::optional<TimedPicture> take_due(Clock::time_point now, Time lead);
  // Between those calls, if they are far apart.
  void drop_late(Clock::time_point now);
  // In place of take_due(), if it is untimed.
  std::vector<TimedPicture> take_all();
  // How long until take_due() has something to do, unless there is a change.
  Time time_to_spare(Clock::time_point now, Time lead) const;
  // Whether the last picture has had its time.
  bool is_over(Clock::time_point now) const;

  bool is_running() const { return running_since_.has_value(); }
  // In the stream. None before a run's first picture.
  std::optional<Time> time_at(Clock::time_point now) const;
  // Draws the clock towards that of the sound, whose readings jitter.
  void follow(Time heard, Clock::time_point now);
  const Counts& counts() const { return counts_; }

 private:
  Time clock_at(Clock::time_point now) const {
    return time_ + (now - running_since_.value_or(now));
  }
  void hold_at(Time time);
  TimedPicture pop();
  void drop_before(Time time);
  std::optional<TimedPicture> take_at(Time time);

  bool is_untimed_;
  std::deque<TimedPicture> queue_;
  std::optional<Time> target_;
  std::optional<TimedPicture> passed_over_;
  bool has_ended_ = false;
  Sound sound_ = Sound::none;
  bool is_paused_ = false;
  int steps_ = 0;
  Counts counts_;

  // Of the latest picture to leave the queue: its end, and when the next should start.
  std::optional<Time> shown_until_;
  Time next_due_{};
  Time time_{};  // on the clock, as it was started or held
  std::optional<Clock::time_point> running_since_;
  bool is_following_ = false;
};

}  // namespace headrace::screen
