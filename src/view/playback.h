#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "engine/source.h"
#include "engine/statistics.h"

namespace headrace::view {

// A page that has not asked anything for so long is taken to have left.
constexpr Time kLongestAbsence = std::chrono::seconds(10);

// Paces, pauses and steps a run, by holding up the thread that submits. Thread-safe.
class Playback {
 public:
  Playback(bool is_paced, bool is_paused, const StopFlag& stop)
      : stop_(stop), is_paced_(is_paced), is_paused_(is_paused) {}

  bool is_paced() const { return is_paced_; }
  bool is_paused() const { return is_paused_; }
  // It is paced, and cannot keep up.
  bool is_behind() const { return is_paced_ && is_late_; }
  // Whether every picture has its own turn.
  bool is_in_control() const { return is_paced_ || is_paused_; }

  void set_paced(bool is_paced);
  void set_paused(bool is_paused);
  // Pauses, after one more turn.
  void step();
  // A pause ends when pages have been there and have all left. One is there while a Visit exists.
  class Visit {
   public:
    explicit Visit(Playback& playback) : playback_(playback) { playback_.count_visits(1); }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { playback_.count_visits(-1); }

   private:
    Playback& playback_;
  };
  bool has_had_page() const;
  // Makes hold() call its function.
  void nudge();

  // If paced: waits until what starts at `time` in the stream is due.
  void await(Time time, Time duration);
  // Waits while paused, and calls `serve` whenever there may be something to do.
  void hold(const std::function<void()>& serve);

 private:
  struct Turn {
    Clock::time_point due;
    Time time;
    Time duration;
  };

  void change(const std::function<void()>& work);
  void count_visits(int more);

  const StopFlag& stop_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> is_paced_;
  std::atomic<bool> is_paused_;
  std::atomic<bool> is_late_ = false;
  bool is_nudged_ = false;
  int steps_ = 0;
  int visits_ = 0;
  std::optional<Clock::time_point> page_seen_;
  std::optional<Turn> previous_;
};

}  // namespace headrace::view
