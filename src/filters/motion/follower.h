#pragma once

#include "filters/motion/events.h"
#include "filters/motion/tracker.h"

namespace headrace::motion {

// The host's part of a scan of one input: from the detector's frames to objects and events.
class Follower {
 public:
  Follower(const EventRules& rules, Listener& listener) : finder_(rules, listener) {}

  // For each format. An event ends there, and the numbers of events and objects go on.
  void begin(const ReportFormat& format) {
    finder_.interrupt();
    format_ = format;
  }

  std::vector<Sighting> take(std::span<const std::byte> frame, const FrameInfo& info) {
    const Report report = format_.report(frame);
    finder_.add(info, report);
    return tracker_.follow(report.blobs);
  }

  const ReportFormat& format() const { return format_; }
  EventFinder& finder() { return finder_; }
  const EventFinder& finder() const { return finder_; }

 private:
  ReportFormat format_;
  EventFinder finder_;
  Tracker tracker_;
};

}  // namespace headrace::motion
