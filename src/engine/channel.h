#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace headrace {

// Thrown out of a wait when the run has failed elsewhere.
struct Aborted {};

// A first-in, first-out hand-over between threads. The slot pools bound what can be in one.
template <class Item>
class Channel {
 public:
  void push(Item item) {
    {
      const std::lock_guard lock(mutex_);
      items_.push_back(std::move(item));
    }
    changed_.notify_one();
  }

  // Waits for an item. Gives none once the channel is closed and empty.
  std::optional<Item> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return can_pop(); });
    if (state_ == State::aborted) throw Aborted();
    if (items_.empty()) return std::nullopt;
    std::optional<Item> item(std::move(items_.front()));
    items_.pop_front();
    return item;
  }

  // Whether pop() would return within `timeout`.
  bool is_ready(std::chrono::nanoseconds timeout) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, timeout, [this] { return can_pop(); });
  }

  void close() { advance_to(State::closed); }
  void abort() { advance_to(State::aborted); }

 private:
  enum class State { open, closed, aborted };

  bool can_pop() const { return !items_.empty() || state_ != State::open; }

  void advance_to(State state) {
    {
      const std::lock_guard lock(mutex_);
      if (state_ < state) state_ = state;
    }
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  State state_ = State::open;
};

}  // namespace headrace
