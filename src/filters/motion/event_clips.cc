#include "filters/motion/event_clips.h"

namespace headrace::motion {

EventClips::EventClips(std::string extension, bool is_camera, Listing& listing,
                       Environment& environment)
    : extension_(std::move(extension)),
      is_camera_(is_camera),
      listing_(listing),
      environment_(environment),
      sink_(environment.open_clips(extension_)) {}

// One camera's odd packet must not end the watch of all.
void EventClips::guard(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (!is_camera_) throw;
    environment_.notices.damage(fmt::format("{}; its event is listed without it", error.what()));
    stem_.clear();
    sink_.reset();
    while (!unlisted_.empty()) list_first("");
    sink_ = environment_.open_clips(extension_);
    sink_->begin(format_, max_held_);
  }
}

void EventClips::begin(const StreamFormat& format, Time max_held) {
  format_ = format;
  max_held_ = max_held;
  sink_->begin(format, max_held);
}

void EventClips::hold(std::span<const std::byte> picture, const FrameInfo& info) {
  guard([&] { sink_->hold(picture, info, kLongestFrame); });
}

void EventClips::forget_before(Time time) { sink_->forget_before(time); }

void EventClips::skip_to(Time time) { sink_->skip_to(time); }

void EventClips::open(const std::string& stem, Time start) {
  guard([&] { stem_ = sink_->open(stem, start); });
}

void EventClips::write_until(Time end) {
  if (stem_.empty()) return sink_->forget_before(end);
  guard([&] { sink_->write_until(end); });
}

void EventClips::close(const Event& event, std::span<const std::byte> thumbnail,
                       bool is_cut_short) {
  if (stem_.empty()) return listing_.add(event, {.is_cut_short = is_cut_short});
  unlisted_.push_back({event, {.is_cut_short = is_cut_short}});
  guard([&] {
    unlisted_.back().second.thumbnail =
        environment_.save_thumbnail(std::exchange(stem_, {}) + ".png", thumbnail, format_);
    sink_->close([this](const std::string& path) { list_first(path); });
  });
}

void EventClips::list_first(const std::string& path) {
  auto& [event, clip] = unlisted_.front();
  clip.path = path;
  listing_.add(event, clip);
  unlisted_.pop_front();
}

void EventClips::finish() {
  guard([&] { sink_->finish(); });
}

}  // namespace headrace::motion
