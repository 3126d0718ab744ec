#pragma once

#include <condition_variable>
#include <future>
#include <thread>

#include "screen/playout.h"
#include "screen/renderer.h"
#include "screen/screen.h"
#include "screen/soundtrack.h"
#include "screen/window.h"

namespace headrace::screen {

// The thread that owns the window. It draws each picture at its time, feeds the speaker, and obeys
// the keys. Other threads call it, and get any failure of that one.
class Player {
 public:
  struct Tally : Playout::Counts {
    Time worst_offset{};  // between a picture's reaching the screen and its time on the clock
    int64_t waits = 0;    // for room in the queue
    bool has_sound = false;
  };

  Player(const Screen::Options& options, const IoContext& context, std::function<void()> on_close);
  ~Player();

  // Throws Error if there can be no window.
  void wait_for_window() {
    call([] {});
  }

  bool is_untimed() const { return options_.is_untimed; }
  Notices& notices() const { return context_.notices; }
  // Whether pictures may stay on that device. It is the same one each time.
  bool shares_with(Device& device);
  bool is_sharing() const { return shares_.value_or(false); }

  void begin_run(const Programme& programme);
  // Gives whether the pictures should have their originals.
  const std::atomic<bool>& offer_wipe();
  // These two wait, for room and for the last picture, and may throw RunAbandoned.
  void add(std::vector<TimedPicture> pictures);
  void play_out();
  void end_run();

  std::optional<Time> take_seek();
  void seek_earlier();
  Tally tally() const;
  // Until the window is closed or the job is stopped.
  void linger();
  std::string screenshot();

 private:
  using Lock = std::unique_lock<std::mutex>;

  // What belongs to the window's thread.
  struct Display {
    explicit Display(bool waits_for_refresh) : window(waits_for_refresh) {}

    Window window;
    Renderer renderer;
    Plane size;  // at the latest drawing
  };

  void call(const std::function<void()>& work);
  bool wait_until(Lock& lock, const std::function<bool()>& is_done);

  void serve() noexcept;
  void take_turn();
  void obey(const Command& command, Clock::time_point now);
  void seek_to(Time time);
  void retreat();
  void toggle_wipe(Time time);
  void open_speaker();
  void keep_sound_going(Clock::time_point now);
  std::string title() const;
  void show(std::span<const TimedPicture> pictures);
  void draw();

  const Screen::Options options_;
  const IoContext context_;
  const std::function<void()> on_close_;
  std::optional<bool> shares_;

  mutable std::mutex mutex_;
  std::condition_variable for_window_;
  std::condition_variable for_job_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::exception_ptr failure_;
  bool has_news_ = false;
  bool is_ending_ = false;
  bool is_closed_ = false;
  Playout playout_{options_.is_untimed};
  std::string title_;
  std::optional<TimeRange> span_;
  std::optional<Soundtrack> soundtrack_;
  std::optional<Time> seek_;    // that the job has yet to take
  std::optional<Time> target_;  // of the latest seek, until its picture is shown
  Time retreat_{};              // of the run's start from that
  bool is_seeking_back_ = false;
  bool has_wipe_ = false;
  std::atomic<bool> wants_originals_ = false;
  bool is_drawing_ = false;
  Tally tally_;

  std::optional<Display> display_;
  std::optional<Speaker> speaker_;
  bool has_tried_speaker_ = false;
  double volume_ = 1;
  bool is_muted_ = false;
  bool is_wiping_ = false;
  double wipe_ = 0.5;
  bool needs_redraw_ = false;
  Time drawing_time_{};

  std::thread thread_{[this] { serve(); }};
};

}  // namespace headrace::screen
