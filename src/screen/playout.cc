#include "screen/playout.h"

#include <utility>

namespace headrace::screen {

using namespace std::chrono_literals;

void Playout::restart(std::optional<Time> target) {
  queue_.clear();
  target_ = target;
  passed_over_.reset();
  has_ended_ = false;
  steps_ = 0;
  shown_until_.reset();
  running_since_.reset();
}

bool Playout::is_full() const {
  constexpr size_t kMinPictures = 3;
  constexpr size_t kMaxPictures = 256;
  constexpr size_t kMaxBytes = size_t{256} << 20;
  if (queue_.size() < kMinPictures) return false;
  if (queue_.size() >= kMaxPictures ||
      queue_.size() * queue_.back().result.format->frame_bytes() >= kMaxBytes)
    return true;
  // A GPU is slow to turn from computing to drawing, so it should do much of each at a time.
  constexpr size_t kLongTurn = 64;
  if (is_untimed_)
    return queue_.size() >= (queue_.back().result.samples->on_device ? kLongTurn : 0);
  // Only reading further brings sound that lies later in the file than its pictures.
  return queue_.back().end() - queue_.front().time >= (sound_ == Sound::behind ? 2s : 400ms);
}

void Playout::add(TimedPicture picture) {
  passed_over_.reset();
  if (target_ && picture.end() + picture.gap_after <= *target_) {
    passed_over_ = std::move(picture);
    return;
  }
  target_.reset();
  queue_.push_back(std::move(picture));
}

// A target past the end stands for the last picture.
void Playout::end() {
  if (passed_over_) queue_.push_back(std::move(*passed_over_));
  passed_over_.reset();
  has_ended_ = true;
}

void Playout::set_paused(bool is_paused, Clock::time_point now) {
  is_paused_ = is_paused;
  steps_ = 0;
  if (is_paused) hold_at(time_at(now).value_or(Time()));
}

void Playout::step(Clock::time_point now) {
  if (!is_paused_) set_paused(true, now);
  ++steps_;
}

std::optional<TimedPicture> Playout::take_due(Clock::time_point now, Time lead) {
  constexpr Time kLongestSilentGap = 2s;
  const bool skips_gap = !queue_.empty() && shown_until_ && is_running() &&
                         sound_ != Sound::ready && time_at(now) >= shown_until_ &&
                         queue_.front().time - kLongestSilentGap > time_at(now);
  if (!queue_.empty() && (!shown_until_ || steps_ > 0 || skips_gap)) {
    if (shown_until_ && steps_ > 0) --steps_;
    hold_at(queue_.front().time);
    ++counts_.shown;
    return pop();
  }
  if (!shown_until_) return std::nullopt;
  if (is_paused_) return take_at(time_);
  if (!is_running()) {
    // Sound should not stutter, while without it a slow job is best shown as it comes.
    if (!has_ended_ && (sound_ == Sound::none ? queue_.empty() && time_ >= next_due_ : !is_full()))
      return std::nullopt;
    running_since_ = now;
  }
  const Time time = clock_at(now);
  std::optional<TimedPicture> due = take_at(time + lead);
  if (!due && queue_.empty() && !has_ended_ && time >= next_due_) {
    hold_at(next_due_);
    ++counts_.stalls;
  }
  return due;
}

// The only one in hand is shown unless the sound is well past it, so that a slow job still moves.
void Playout::drop_before(Time time) {
  constexpr Time kMaxLateness = 20ms;
  const auto is_late = [&] {
    if (queue_.size() > 1) return queue_[1].time <= time;
    return !has_ended_ && sound_ != Sound::none && queue_.front().end() + kMaxLateness <= time;
  };
  for (; !queue_.empty() && is_late(); ++counts_.dropped) pop();
}

void Playout::drop_late(Clock::time_point now) {
  if (running_since_) drop_before(clock_at(now));
}

std::optional<TimedPicture> Playout::take_at(Time time) {
  drop_before(time);
  if (queue_.empty() || queue_.front().time > time) return std::nullopt;
  ++counts_.shown;
  return pop();
}

std::vector<TimedPicture> Playout::take_all() {
  std::vector<TimedPicture> all;
  while (!queue_.empty() && (!is_paused_ || !shown_until_ || steps_ > 0)) {
    if (shown_until_ && steps_ > 0) --steps_;
    hold_at(all.emplace_back(pop()).end());
    ++counts_.shown;
  }
  return all;
}

Time Playout::time_to_spare(Clock::time_point now, Time lead) const {
  if (!running_since_ || (queue_.empty() && has_ended_)) return Time::max();
  return (queue_.empty() ? next_due_ : queue_.front().time - lead) - clock_at(now);
}

bool Playout::is_over(Clock::time_point now) const {
  return has_ended_ && queue_.empty() &&
         (!shown_until_ || (!is_paused_ && time_at(now) >= shown_until_));
}

std::optional<Time> Playout::time_at(Clock::time_point now) const {
  return shown_until_ ? std::optional(clock_at(now)) : std::nullopt;
}

void Playout::follow(Time heard, Clock::time_point now) {
  constexpr Time kMaxJitter = 30ms;
  if (!running_since_) return;
  const Time error = heard - clock_at(now);
  const bool is_jitter = std::exchange(is_following_, true) && abs(error) < kMaxJitter;
  time_ += is_jitter ? error / 8 : error;
}

void Playout::hold_at(Time time) {
  time_ = time;
  running_since_.reset();
  is_following_ = false;
}

TimedPicture Playout::pop() {
  TimedPicture picture = std::move(queue_.front());
  queue_.pop_front();
  shown_until_ = picture.end();
  next_due_ = picture.end() + picture.gap_after;
  return picture;
}

}  // namespace headrace::screen
