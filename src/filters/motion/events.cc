#include "filters/motion/events.h"

#include <algorithm>
#include <utility>

namespace headrace::motion {
namespace {

using namespace std::chrono_literals;

// A leaf or a key frame flickers for a frame or two. That neither starts nor prolongs an event.
constexpr Time kMinTimeMoving = 110ms;
constexpr Time kMaxPauseInBurst = 400ms;
// Lights that flicker on, and the exposure that follows them, are one change.
constexpr Time kScenePause = 2s;

}  // namespace

void EventFinder::start_at(Time time, int64_t frames) {
  start_ = time;
  frames_ = frames_left_out_ = frames;
}

void EventFinder::add(FrameInfo info, const Report& report) {
  ++frames_;
  // With a gap on both sides, the camera has slowed down, and the frame stands for a longer time.
  const Time gap_before = std::exchange(latest_gap_, info.gap_after);
  if (info.gap_after <= kLongestFrame) info.duration += std::min(gap_before, info.gap_after);
  const Time end = info.time + info.duration;
  if (info.is_damaged || info.follows_loss) {
    interrupt();
    unread_ = {examined_ ? examined_->end : start_, info.is_damaged ? end : info.time};
  }
  if (info.is_damaged) return;
  if (!unread_ && examined_ && info.time - examined_->end > kLongestFrame) pass_gap(info.time);
  if (unread_ || !examined_) unbroken_since_ = info.time;
  if (const auto unread = std::exchange(unread_, {}); unread && info.time > unread->start)
    listener_.was_not_read({unread->start, info.time});
  examined_ = {examined_ ? examined_->start : info.time, end};
  // In a slow stream, the frame before may be the only sign of a pause.
  if (!was_moving_) note_pause(info.time);
  note_scene(info, report);
  note_motion(info, report);
}

void EventFinder::pass_gap(Time until) {
  const Stretch gap{examined_->end, until};
  if (gap.end - gap.start > rules_.longest_pause()) {
    interrupt();
    unbroken_since_ = until;
  }
  listener_.was_not_recorded(gap);
}

void EventFinder::note_motion(const FrameInfo& info, const Report& report) {
  const std::optional<Movement> movement = sieve_.sift(report, info.time, frame_number());
  if (!movement) return note_pause(examined_->end);
  if (!burst_) burst_ = {.motion = {info.time, movement->start}, .first_frame = frame_number()};
  burst_->motion.start = std::min(burst_->motion.start, movement->start);
  burst_->first_frame = std::min(burst_->first_frame, movement->first_frame);
  burst_->time_moving +=
      info.duration +
      std::max(info.time - std::max(movement->start, burst_->motion.end), Time::zero());
  burst_->motion.end = examined_->end;
  burst_->box = enclosing(burst_->box, movement->box);
  was_moving_ = true;
  if (burst_->time_moving >= std::min(kMinTimeMoving, rules_.min_length))
    extend_event(*burst_, info.time, movement->area);
}

void EventFinder::note_pause(Time until) {
  was_moving_ = false;
  if (burst_ && until - burst_->motion.end > std::min(kMaxPauseInBurst, rules_.longest_pause()))
    burst_.reset();
  if (event_ && !burst_ && until - event_->motion.end > rules_.longest_pause()) end_event();
}

void EventFinder::extend_event(const Burst& burst, Time time, int64_t area) {
  if (!event_) event_ = {.motion = {Time::max()}};
  Event& event = *event_;
  if (event.number == 0 && burst.motion.start < event.motion.start) {
    event.motion.start = burst.motion.start;
    event.padded.start = std::max(burst.motion.start - rules_.padding, unbroken_since_);
    event.first_frame = burst.first_frame;
  }
  event.motion.end = burst.motion.end;
  event.padded.end = event.motion.end + rules_.padding;
  event.last_frame = frame_number();
  event.box = enclosing(event.box, burst.box);
  if (area > event.peak_area) {
    event.peak = time;
    event.peak_area = area;
  }
  if (event.number == 0 && event.motion.end - event.motion.start >= rules_.min_length) {
    event.number = ++events_;
    listener_.event_began(event);
  }
}

Time EventFinder::earliest_start(Time now) const {
  if (event_ && event_->number > 0) return event_->padded.start;
  const Time start =
      std::min(burst_ ? burst_->motion.start : now, sieve_.earliest_doubt().value_or(now)) -
      rules_.padding;
  return event_ ? std::min(start, event_->padded.start) : start;
}

void EventFinder::note_scene(const FrameInfo& info, const Report& report) {
  if (scene_change_ && info.time - scene_change_->end > kScenePause) end_scene_change();
  if (!report.change) return;
  scene_change_kind_ =
      scene_change_ ? std::max(scene_change_kind_, *report.change) : *report.change;
  scene_change_ = {scene_change_ ? scene_change_->start : info.time, examined_->end};
}

void EventFinder::end_event() {
  std::optional<Event> event = std::exchange(event_, {});
  if (!event || event->number == 0) return;
  // The next event must not reach back into this one's padding.
  sieve_.settle();
  event->padded.end = std::min(event->padded.end, examined_->end);
  listener_.event_ended(*event);
}

void EventFinder::end_scene_change() {
  if (const auto change = std::exchange(scene_change_, {}))
    listener_.scene_changed(*change, scene_change_kind_);
}

void EventFinder::interrupt() {
  burst_.reset();
  sieve_.settle();
  end_event();
  end_scene_change();
  if (examined_) unbroken_since_ = examined_->end;
}

void EventFinder::finish(std::optional<Time> lost_until) {
  interrupt();
  if (!unread_ && !lost_until) return;
  const Time start = examined_ ? examined_->end : start_;
  const Time reached = unread_ ? unread_->end : start;
  // A length that is barely past the last picture may only have been worked out from it.
  const bool is_known = lost_until > reached + 500ms;
  listener_.was_not_read({start, is_known ? *lost_until : start});
}

}  // namespace headrace::motion
