#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <set>
#include <string>

namespace headrace {

enum class Severity {
  note,     // a choice was made for the user
  warning,  // the output differs from what the user may expect
  damage,   // some input was damaged or skipped
};

// What a job tells its user while it goes on. Thread-safe. The same text is delivered once, and a
// flood is cut short. Both hold for an hour at a time, as a job may go on for weeks.
class Notices {
 public:
  using Listener = std::function<void(Severity, const std::string&)>;

  explicit Notices(Listener listener) : listener_(std::move(listener)) {}

  void note(const std::string& text) { deliver(Severity::note, text); }
  void warn(const std::string& text) { deliver(Severity::warning, text); }
  void damage(const std::string& text) { deliver(Severity::damage, text); }

  bool saw_damage() const { return saw_damage_; }
  // For the next input of a batch, which may have as much to be told.
  void forget_delivered() {
    const std::lock_guard lock(mutex_);
    delivered_.clear();
  }

 private:
  void deliver(Severity severity, const std::string& text) {
    constexpr size_t kMaxNotices = 200;
    if (severity == Severity::damage) saw_damage_ = true;
    const std::lock_guard lock(mutex_);
    if (const auto now = std::chrono::steady_clock::now(); now - since_ > std::chrono::hours(1)) {
      delivered_.clear();
      since_ = now;
    }
    if (delivered_.size() > kMaxNotices || !delivered_.insert(text).second) return;
    if (delivered_.size() > kMaxNotices) {
      listener_(Severity::warning, "further warnings are not shown");
    } else {
      listener_(severity, text);
    }
  }

  Listener listener_;
  std::mutex mutex_;
  std::set<std::string> delivered_;
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
  std::atomic<bool> saw_damage_ = false;
};

}  // namespace headrace
