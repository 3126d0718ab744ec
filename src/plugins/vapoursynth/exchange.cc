#include "plugins/vapoursynth/exchange.h"

#include "engine/sink.h"

namespace headrace::vapoursynth {
namespace {

// A run starts so many results early, for requests that come out of order or step back.
constexpr int kLead = 16;
// Up to here, going on is quicker than the pre-roll of a new run.
constexpr int kReach = kLead + 64;

int frames_within(size_t bytes, size_t frame_bytes) {
  return static_cast<int>(std::clamp<size_t>(bytes / frame_bytes, 4, 32));
}

}  // namespace

Exchange::Exchange(int input_length, size_t frame_bytes, int workers)
    : input_length_(input_length),
      read_ahead_(frames_within(size_t{96} << 20, frame_bytes)),
      max_results_(read_ahead_ + kLead + workers + 1) {}

void Exchange::ask(int number) {
  const Lock lock(mutex_);
  requests_.push_back(number);
  steer();
}

void Exchange::withdraw(int number) {
  const Lock lock(mutex_);
  requests_.erase(std::ranges::find(requests_, number));
  steer();
}

void Exchange::sleep(Lock& lock, int number) {
  std::condition_variable alarm;
  const auto place = sleepers_.emplace(number, &alarm);
  alarm.wait(lock);
  sleepers_.erase(place);
}

void Exchange::wake_all() const {
  for (const auto& [number, alarm] : sleepers_) alarm->notify_one();
}

bool Exchange::is_in_reach(int number) const {
  return next_result_ && number >= *next_result_ && number - *next_result_ <= kReach;
}

void Exchange::steer() {
  const auto oldest =
      std::ranges::find_if(requests_, [this](int number) { return !results_.contains(number); });
  const int horizon = horizon_;
  const bool must_seek = oldest != requests_.end() && !is_in_reach(*oldest);
  if (must_seek) {
    next_result_ = std::max(*oldest - kLead, 0);
    wants_new_run_ = true;
    horizon_ = 0;
    is_reading_ = false;
  }
  for (const int number : requests_) {
    if (next_result_ && number - *next_result_ <= kReach)
      horizon_ = std::max(horizon_, std::min(number, INT32_MAX - read_ahead_) + read_ahead_);
  }
  if (must_seek || horizon_ != horizon) for_engine_.notify_all();
}

// A few at a time, since they arrive together.
std::vector<int> Exchange::claim_input() {
  constexpr size_t kMaxClaim = 4;
  std::vector<int> claim;
  if (wants_new_run_) return claim;
  const int end = cursor_ + std::min(read_ahead_, input_length_ - cursor_);
  for (int number = cursor_; number < end && claim.size() < kMaxClaim; ++number) {
    if (!input_.contains(number) && claimed_.insert(number).second) claim.push_back(number);
  }
  return claim;
}

Exchange::Errand Exchange::next_errand(int number, bool is_newcomer) {
  for (Lock lock(mutex_);; sleep(lock, number)) {
    const auto result = results_.find(number);
    const bool is_ready = result != results_.end();
    if (!is_ready && failure_) std::rethrow_exception(failure_);
    if (!is_ready || is_newcomer) {
      if (std::vector<int> claim = claim_input(); !claim.empty())
        return {.fetch = std::move(claim)};
    }
    if (is_ready) return {result->second};
    // Whoever has claimed it may be waiting for this very thread.
    if (is_starved()) return {.fetch = {cursor_}};
  }
}

void Exchange::deliver(int number, SharedFrame frame) {
  const Lock lock(mutex_);
  claimed_.erase(number);
  if (!frame || number < cursor_ || number - cursor_ >= read_ahead_) return;
  input_[number] = std::move(frame);
  if (number == cursor_) for_engine_.notify_all();
}

std::optional<int> Exchange::wanted_for_planning() {
  Lock lock(mutex_);
  while (!is_planned_ && !failure_ && !is_starved()) sleep(lock, 0);
  if (failure_) std::rethrow_exception(failure_);
  return is_planned_ ? std::nullopt : std::optional(cursor_);
}

void Exchange::close() {
  const Lock lock(mutex_);
  is_closed_ = true;
  for_engine_.notify_all();
}

// The stop flag is raised by a failure in another of the engine's threads, which wakes nobody.
bool Exchange::wait_as_engine(Lock& lock, const StopFlag& stop,
                              const std::function<bool()>& is_ready) {
  for (;; for_engine_.wait_for(lock, std::chrono::milliseconds(200))) {
    if (wants_new_run_ || is_closed_) throw RunAbandoned();
    if (stop) return false;
    if (is_ready()) return true;
  }
}

std::vector<SharedFrame> Exchange::take_input(int first, size_t most, const StopFlag& stop) {
  Lock lock(mutex_);
  if (wants_new_run_) throw RunAbandoned();
  if (std::exchange(cursor_, first) != first) {
    std::erase_if(input_, [&](const auto& one) {
      return one.first < first || one.first - first >= read_ahead_;
    });
  }
  is_reading_ = true;
  if (is_starved()) wake_all();
  wait_as_engine(lock, stop, [this] { return input_.contains(cursor_); });
  is_reading_ = false;
  std::vector<SharedFrame> frames;
  for (; frames.size() < most && input_.contains(cursor_); ++cursor_)
    frames.push_back(std::move(input_.extract(cursor_).mapped()));
  // There is more to fetch, for the one whose result is furthest off.
  if (!sleepers_.empty()) sleepers_.rbegin()->second->notify_one();
  return frames;
}

void Exchange::publish(int first, std::span<const SharedFrame> results, const StopFlag& stop) {
  Lock lock(mutex_);
  for (int number = first; const SharedFrame& result : results) {
    if (!wait_as_engine(lock, stop, [&] { return number <= horizon_; })) return;
    if (results_.emplace(number, result).second) ages_.push_back(number);
    for (auto [one, end] = sleepers_.equal_range(number); one != end; ++one)
      one->second->notify_one();
    next_result_ = ++number;
    forget_old_results();
    steer();
  }
}

void Exchange::forget_old_results() {
  const auto is_asked_for = [this](int one) { return std::ranges::count(requests_, one) > 0; };
  while (results_.size() > max_results_) {
    const auto oldest = std::ranges::find_if_not(ages_, is_asked_for);
    if (oldest == ages_.end()) break;
    results_.erase(*oldest);
    ages_.erase(oldest);
  }
}

std::optional<int> Exchange::next_run() {
  Lock lock(mutex_);
  is_planned_ = true;
  is_reading_ = false;
  wake_all();
  for_engine_.wait(lock, [this] { return wants_new_run_ || is_closed_; });
  wants_new_run_ = false;
  // Until it reads, there is nothing to fetch.
  cursor_ = input_length_;
  return is_closed_ ? std::nullopt : next_result_;
}

void Exchange::fail(std::exception_ptr failure) {
  const Lock lock(mutex_);
  failure_ = std::move(failure);
  wake_all();
}

}  // namespace headrace::vapoursynth
