#pragma once

#include <deque>

#include "filters/motion/listing.h"

namespace headrace::motion {

// A clip and a thumbnail for each event of one run. An event is listed once its clip is on disk, so
// that whoever hears of it finds the clip. A camera's event is listed even if that fails.
class EventClips {
 public:
  EventClips(std::string extension, bool is_camera, Listing& listing, Environment& environment);

  // As for a ClipSink.
  void begin(const StreamFormat& format, Time max_held);
  void hold(std::span<const std::byte> picture, const FrameInfo& info);
  void forget_before(Time time);
  void skip_to(Time time);
  void open(const std::string& stem, Time start);
  void write_until(Time end);
  void close(const Event& event, std::span<const std::byte> thumbnail, bool is_cut_short);
  void finish();

 private:
  void guard(const std::function<void()>& work);
  void list_first(const std::string& path);

  std::string extension_;
  bool is_camera_;
  Listing& listing_;
  Environment& environment_;
  std::unique_ptr<ClipSink> sink_;
  StreamFormat format_;
  Time max_held_{};
  std::string stem_;  // of the open clip; empty if there is none
  std::deque<std::pair<Event, Listing::Clip>> unlisted_;
};

}  // namespace headrace::motion
