#pragma once

#include "filters/motion/detector.h"
#include "filters/motion/events.h"
#include "view/panel.h"

namespace headrace::view {

// The picture with its boxes and mask, and the events with a thumbnail each.
class MotionPanel final : public Panel, private Sink, private motion::Listener {
 public:
  // If there are pages, the detector gives masks and thumbnails. The scan begins at `start`.
  MotionPanel(Heading heading, const motion::Detector& detector, motion::Regions regions,
              const motion::EventRules& rules, Time start);

  Sink* tap() override { return this; }
  Exhibit begin(const StreamFormat& input, const StreamFormat& output, Json& facts) override;
  Subject subject(const Sight& sight, int64_t index) const override;
  void annotate(std::span<const std::byte> report, Crop crop, Reply& reply) const override;

 private:
  void begin(const StreamFormat& /*format*/) override { finder_.interrupt(); }
  void write(const HostBatch& batch) override;
  void finish() override { finder_.finish(std::nullopt); }

  void event_began(const motion::Event& /*event*/) override {}
  void event_ended(const motion::Event& event) override;
  void scene_changed(motion::Stretch /*when*/, motion::SceneChange /*kind*/) override {}
  void was_not_read(motion::Stretch /*when*/) override {}
  void was_not_recorded(motion::Stretch /*when*/) override {}

  void note(const motion::Event& event, bool has_ended);

  const motion::Detector& detector_;
  motion::Regions regions_;
  motion::ReportFormat format_;
  size_t stride_ = 0;
  motion::EventFinder finder_;
  // Of the frames that have one, that with the most movement since the last event.
  std::vector<std::byte> thumbnail_;
  Plane thumbnail_size_;
  int64_t thumbnail_area_ = 0;
  Time noted_end_{};
};

}  // namespace headrace::view
