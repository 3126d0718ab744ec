#pragma once

#include <algorithm>
#include <optional>

#include "engine/frame.h"
#include "filters/motion/report.h"
#include "filters/motion/sieve.h"
#include "filters/motion/tracker.h"

namespace headrace::motion {

// Frames this far apart are separate recordings, and not a slow camera.
constexpr Time kLongestFrame = std::chrono::seconds(10);

struct EventRules {
  // From the first movement to the last, without the padding.
  Time min_length = std::chrono::milliseconds(250);
  Time padding = std::chrono::milliseconds(500);
  // A shorter pause does not end an event. Nor does one that the padding covers.
  Time merge = std::chrono::seconds(1);

  Time longest_pause() const { return std::max(merge, 2 * padding); }
};

// From the start of one frame to the end of another.
struct Stretch {
  Time start{};
  Time end{};
};

struct Event {
  int64_t number = 0;  // from 1
  Stretch padded;
  Stretch motion;
  int64_t first_frame = 0;  // of the motion
  int64_t last_frame = 0;
  Box box;  // round all that moved
  // When the most was moving.
  Time peak{};
  int64_t peak_area = 0;
};

// Hears of each finding as soon as it is certain.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void event_began(const Event& event) = 0;
  virtual void event_ended(const Event& event) = 0;
  virtual void scene_changed(Stretch when, SceneChange kind) = 0;
  // An empty stretch goes on to the input's unknown end.
  virtual void was_not_read(Stretch when) = 0;
  virtual void was_not_recorded(Stretch when) = 0;
};

// Turns the reports of one input into events, scene changes and stretches that were not read.
class EventFinder {
 public:
  // Whoever asks for motion of any length wants even a flash, which no trial would pass.
  EventFinder(const EventRules& rules, Listener& listener)
      : rules_(rules), listener_(listener), sieve_(rules.min_length == Time::zero()) {}

  // Before the first frame, if the scan leaves out the input's first `frames`, up to `time`.
  void start_at(Time time, int64_t frames);
  void add(FrameInfo info, const Report& report);
  // Ends what is going on, as at the end of the input. More frames may follow.
  void interrupt();
  // `lost_until` is how far a cut-off input should have gone on.
  void finish(std::optional<Time> lost_until);

  // The event that is going on, as far as it has come, or one that is still too short to count and
  // has no number.
  const std::optional<Event>& latest() const { return event_; }
  // No event that has yet to end starts before this.
  Time earliest_start(Time now) const;
  // Of the frames that were examined; none before the first.
  const std::optional<Stretch>& examined() const { return examined_; }
  int64_t frames() const { return frames_ - frames_left_out_; }
  // The latest frame's, from 0.
  int64_t frame_number() const { return frames_ - 1; }

 private:
  // Movement with no more than short pauses.
  struct Burst {
    Stretch motion;
    int64_t first_frame = 0;
    Box box;
    Time time_moving{};
  };

  void pass_gap(Time until);
  void note_motion(const FrameInfo& info, const Report& report);
  void note_pause(Time until);
  void extend_event(const Burst& burst, Time time, int64_t area);
  void note_scene(const FrameInfo& info, const Report& report);
  void end_event();
  void end_scene_change();

  EventRules rules_;
  Listener& listener_;
  Time start_{};
  int64_t frames_left_out_ = 0;
  int64_t frames_ = 0;
  int64_t events_ = 0;
  std::optional<Stretch> examined_;
  Time latest_gap_{};
  Time unbroken_since_{};  // padding reaches no further back
  std::optional<Stretch> unread_;
  Sieve sieve_;
  std::optional<Event> event_;
  std::optional<Burst> burst_;
  bool was_moving_ = false;
  std::optional<Stretch> scene_change_;
  SceneChange scene_change_kind_{};
};

}  // namespace headrace::motion
