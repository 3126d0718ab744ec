#include "io/media/demuxing/camera.h"

namespace headrace::media {
namespace {

constexpr Time kShortestSilence = std::chrono::seconds(10);
constexpr Time kLongestSilence = std::chrono::seconds(30);
constexpr Time kLongestBacklog = std::chrono::seconds(15);
constexpr size_t kMaxWaitingBytes = size_t{64} << 20;

}  // namespace

Camera::Camera(std::function<VideoPacket()> read, bool comes_in_segments, DecodingTally* tally,
               std::function<Clock::time_point()> now)
    : read_(std::move(read)),
      comes_in_segments_(comes_in_segments),
      tally_(tally),
      now_(std::move(now)),
      patience_(comes_in_segments ? kLongestSilence : kShortestSilence) {}

void Camera::close() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

// Probing holds back seconds of packets, and a relay starts with its latest GOP. They tell the
// time too late, so the clock is only known once packets come at the camera's own pace.
void Camera::start_receiving() {
  std::unique_lock lock(mutex_);
  packets_at_pace_ = 0;
  thread_ = std::jthread([this] {
    while (receive_one()) {
    }
  });
  // Segments never come at that pace, and a slow camera's pictures take long.
  up_to_date_.wait_for(lock, std::chrono::seconds(1), [this] { return is_up_to_date(); });
}

// One wait for a packet may be the scheduler's doing.
bool Camera::is_up_to_date() const { return packets_at_pace_ >= 2 || has_ended_ || was_held_up_; }

VideoPacket Camera::read_by_deadline() {
  const Clock::time_point start = now_();
  const bool is_opening = !first_ || start - first_->arrival < std::chrono::seconds(1);
  const Time patience = is_opening ? kLongestSilence : patience_;
  deadline_ = start + patience;
  VideoPacket next = read_();
  // Nothing before a key frame can be decoded, but some streams flag none.
  while (next.packet && !has_key_frame_ && !next.is_key() && now_() - start < kShortestSilence)
    next = read_();
  if (!std::exchange(has_key_frame_, true)) next.follows_loss = false;
  const Time wait = now_() - start;
  // A slow camera is given longer.
  if (first_) patience_ = std::clamp(3 * wait, patience_, kLongestSilence);
  if (!next.packet && wait >= patience)
    set_end_cause(fmt::format("it sent no picture for {:.0f} s", seconds(patience)));
  return next;
}

bool Camera::receive_one() {
  VideoPacket next;
  std::exception_ptr failure;
  try {
    next = read_by_deadline();
  } catch (...) {
    failure = std::current_exception();
  }
  const Clock::time_point now = now_();
  std::unique_lock lock(mutex_);
  if (next.packet) {
    follow_clock(next.time, now);
    waiting_bytes_ += next.packet->size;
    waiting_.push_back({std::move(next), now});
  } else {
    has_ended_ = true;
    failure_ = failure;
  }
  changed_.notify_all();
  was_held_up_ = was_held_up_ || waiting_bytes_ >= kMaxWaitingBytes;
  if (is_up_to_date()) up_to_date_.notify_all();
  changed_.wait(lock, [this] {
    return waiting_bytes_ < kMaxWaitingBytes || waiting_.size() == 1 || is_closing_;
  });
  return !has_ended_ && !is_closing_;
}

VideoPacket Camera::next() {
  if (!thread_.joinable() && !has_ended_) receive_one();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !waiting_.empty() || has_ended_; });
  if (waiting_.empty() && failure_) std::rethrow_exception(failure_);
  if (waiting_.empty()) return {};
  if (now_() - waiting_.front().time > kLongestBacklog && !has_outrun(first_)) catch_up();
  if (!undecodable_since_) undecodable_since_ = waiting_.front().time;
  if (waiting_.front().time - *undecodable_since_ > 2 * kLongestSilence) {
    end_cause_ = "all its pictures have been damaged for a minute";
    return {};
  }
  VideoPacket next = std::move(waiting_.front().video);
  waiting_.pop_front();
  waiting_bytes_ -= next.packet->size;
  changed_.notify_all();
  return next;
}

// Late alarms are of no use, and the sender would drop pictures in its own way.
void Camera::catch_up() {
  size_t count = waiting_.size() - 1;
  while (count > 0 && !waiting_[count].video.is_key()) --count;
  if (count == 0) return;
  passed_over_ = waiting_[count / 2].video.time;
  for (size_t i = 0; i < count; ++i) {
    waiting_bytes_ -= waiting_.front().video.packet->size;
    waiting_.pop_front();
  }
  waiting_.front().video.follows_loss = true;
  undecodable_since_.reset();
  if (tally_ != nullptr) tally_->dropped += static_cast<int64_t>(count);
}

bool Camera::has_passed_over(Time start, Time end) {
  const std::lock_guard lock(mutex_);
  return passed_over_ && start <= *passed_over_ && *passed_over_ <= end;
}

// A packet may be late, but never early.
void Camera::follow_clock(Time time, Clock::time_point now) {
  constexpr Time kPeriod = std::chrono::seconds(10);
  if (const Time step = time - latest_.time; step > Time::zero())
    packets_at_pace_ = 2 * (now - latest_.arrival) >= step ? packets_at_pace_ + 1 : 0;
  latest_ = {time, now};
  if (!first_) first_ = earlier_ = recent_ = latest_;
  if (now - recent_.arrival > std::chrono::milliseconds(400))
    earlier_ = std::exchange(recent_, latest_);
  if (now >= period_end_) {
    earlier_zero_ = std::exchange(zero_, WallTime::max());
    period_end_ = now + kPeriod;
  }
  zero_ = std::min(zero_, wall_time_now() - time);
}

WallTime Camera::wall_time(Time time) {
  const std::lock_guard lock(mutex_);
  return first_ ? std::min(zero_, earlier_zero_) + time : wall_time_now();
}

bool Camera::has_outrun(const std::optional<Progress>& since) const {
  return since && latest_.time - since->time >
                      2 * (latest_.arrival - since->arrival) + std::chrono::seconds(1);
}

// A relay starts with a burst of its latest GOP, and then keeps the camera's pace.
bool Camera::is_recording() {
  const std::lock_guard lock(mutex_);
  return !comes_in_segments_ && has_outrun(first_) && (was_held_up_ || has_outrun(earlier_));
}

void Camera::set_end_cause(const std::string& cause) {
  const std::lock_guard lock(mutex_);
  end_cause_ = cause;
}

std::string Camera::end_cause() {
  const std::lock_guard lock(mutex_);
  return end_cause_;
}

}  // namespace headrace::media
