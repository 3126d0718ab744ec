#pragma once

#include "engine/sink.h"
#include "filters/motion/detector.h"
#include "filters/motion/events.h"
#include "jobs/motion_listing.h"

namespace headrace::jobs {

// Turns a detector's reports into a program's findings, and into masks if it makes those.
class MotionReader final : public Sink, private motion::Listener {
 public:
  MotionReader(const motion::Detector& detector, const motion::EventRules& rules, Caller& caller,
               Sink* masks)
      : detector_(detector),
        rules_(rules),
        masks_(masks),
        listing_(Printing::json_lines, "", caller, {}, nullptr) {}

  void begin(const StreamFormat& format) override;
  void write(const HostBatch& batch) override;
  void finish() override;

 private:
  void event_began(const motion::Event& event) override { listing_.announce(event); }
  void event_ended(const motion::Event& event) override { listing_.add(event, "", ""); }
  void scene_changed(motion::Stretch when, motion::SceneChange kind) override {
    listing_.add(when, kind);
  }
  void was_not_read(motion::Stretch when) override { listing_.add_unread(when); }
  void was_not_recorded(motion::Stretch when) override { listing_.add_gap(when); }

  const motion::Detector& detector_;
  motion::EventRules rules_;
  Sink* masks_;
  MotionListing listing_;
  std::optional<motion::Follower> follower_;
  std::vector<std::byte> expanded_;
};

}  // namespace headrace::jobs
