#include "view/playback.h"

#include <algorithm>
#include <utility>

namespace headrace::view {
namespace {

// A signal handler raises the stop flag, and cannot wake anyone.
constexpr Time kStopCheck = std::chrono::milliseconds(20);

}  // namespace

void Playback::change(const std::function<void()>& work) {
  {
    const std::lock_guard lock(mutex_);
    work();
  }
  changed_.notify_all();
}

void Playback::set_paced(bool is_paced) {
  change([&] { is_paced_ = is_paced; });
}

void Playback::set_paused(bool is_paused) {
  change([&] {
    is_paused_ = is_paused;
    steps_ = 0;
  });
}

void Playback::step() {
  change([&] { steps_ += is_paused_.exchange(true) ? 1 : 0; });
}

void Playback::count_visits(int more) {
  const std::lock_guard lock(mutex_);
  visits_ += more;
  page_seen_ = Clock::now();
}

bool Playback::has_had_page() const {
  const std::lock_guard lock(mutex_);
  return page_seen_.has_value();
}

void Playback::nudge() {
  if (is_paused_) change([&] { is_nudged_ = true; });
}

void Playback::await(Time time, Time duration) {
  // A hole in a recording is not waited out, and a job that was held up does not race to catch up.
  constexpr Time kLongestHole = std::chrono::seconds(1);
  constexpr Time kMaxLateness = std::chrono::milliseconds(200);
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  Clock::time_point due = now;
  if (previous_ && is_paced_) {
    const Time interval = std::max(time - previous_->time, Time::zero());
    due = std::max(previous_->due + std::min(interval, previous_->duration + kLongestHole),
                   now - kMaxLateness);
  }
  is_late_ = now - due > kMaxLateness / 2;
  while (is_paced_ && !is_paused_ && !stop_ && Clock::now() < due)
    changed_.wait_until(lock, std::min(due, Clock::now() + kStopCheck));
  previous_ = {std::min(due, Clock::now()), time, duration};
}

void Playback::hold(const std::function<void()>& serve) {
  std::unique_lock lock(mutex_);
  while (is_paused_ && !stop_) {
    previous_.reset();
    if (steps_ > 0) {
      --steps_;
      return;
    }
    if (visits_ == 0 && page_seen_ && Clock::now() - *page_seen_ > kLongestAbsence)
      is_paused_ = false;
    if (!std::exchange(is_nudged_, false)) changed_.wait_for(lock, kStopCheck);
    lock.unlock();
    serve();
    lock.lock();
  }
}

}  // namespace headrace::view
