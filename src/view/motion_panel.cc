#include "filters/motion/detector.h"
#include "filters/motion/events.h"
#include "filters/motion/outputs.h"
#include "view/panel.h"

namespace headrace::view {
namespace {

Json box_fields(Box box) { return {box.left, box.top, box.width, box.height}; }

// The picture with its boxes and mask, and the events with a thumbnail each.
class MotionPanel final : public Panel, private Sink, private motion::Listener {
 public:
  // If there are pages, the detector gives masks and thumbnails.
  MotionPanel(const graph::Showing& showing, const motion::Exhibit& scan)
      : Panel(heading_of(showing)),
        detector_(*scan.detector),
        regions_(scan.regions),
        camera_(scan.camera),
        finder_(scan.rules, *this) {
    finder_.start_at(showing.start, 0);
  }

  Sink* tap() override { return this; }

  Exhibit begin(const StreamFormat& /*input*/, const StreamFormat& output, Json& facts) override {
    format_ = detector_.report_format();
    stride_ = output.frame_stride();
    const Plane size = format_.picture_format().planes.front();
    facts["panel"] = "motion";
    facts["camera"] = camera_;
    facts["regions"] = Json::array();
    for (const regions::Region& region : regions_) {
      Json corners;
      for (const auto [x, y] : region.corners)
        corners.push_back(region.is_in_pixels ? Json{x / size.columns, y / size.rows} : Json{x, y});
      facts["regions"].push_back(
          {{"kind", region.is_ignored ? "ignore" : "watch"}, {"corners", corners}});
    }
    return {{{format_.picture_format()}}, format_.thumbnail_offset()};
  }

  Subject subject(const Sight& sight, int64_t index) const override {
    return {{sight.last_input[index]}, sight.results.picture(index, stride_)};
  }

  void annotate(std::span<const std::byte> report, Crop crop, Reply& reply) const override {
    constexpr size_t kMaxBoxes = 200;
    Json& boxes = reply.fields["boxes"] = Json::array();
    for (const motion::Blob& blob : format_.report(report).blobs) {
      if (boxes.size() < kMaxBoxes) boxes.push_back(box_fields(blob.box));
    }
    std::vector<std::byte> mask(crop.size().samples());
    format_.sample_mask(report, crop, mask);
    reply.fields["mask"] = reply.attach(mask);
  }

 private:
  void begin(const StreamFormat& /*format*/) override { finder_.interrupt(); }

  void write(const HostBatch& batch) override {
    for (size_t i = 0; i < batch.count; ++i) {
      const motion::Report report = format_.report(batch.frame(i));
      finder_.add(batch.info[i], report);
      if (!format_.has_thumbnail(batch.info[i])) continue;
      int64_t area = 0;
      for (const motion::Blob& blob : report.blobs) area += blob.moving_area;
      if (!finder_.latest()) thumbnail_area_ = 0;
      if (area <= thumbnail_area_ && !(thumbnail_.empty() && finder_.latest())) continue;
      const std::span<const std::byte> thumbnail = format_.thumbnail(batch.frame(i));
      thumbnail_.assign(thumbnail.begin(), thumbnail.end());
      thumbnail_size_ = format_.thumbnail_crop().size();
      thumbnail_area_ = area;
    }
    constexpr Time kMinGrowth = std::chrono::milliseconds(200);
    const std::optional<motion::Event>& event = finder_.latest();
    if (event && event->number > 0 && event->padded.end >= noted_end_ + kMinGrowth)
      note(*event, false);
  }

  void finish() override { finder_.finish(std::nullopt); }

  void event_began(const motion::Event& /*event*/) override {
    ++events_;
    is_in_event_ = true;
  }

  void event_ended(const motion::Event& event) override {
    is_in_event_ = false;
    note(event, true);
    thumbnail_.clear();
    thumbnail_area_ = 0;
  }

  void scene_changed(motion::Stretch /*when*/, motion::SceneChange /*kind*/) override {}
  void was_not_read(motion::Stretch /*when*/) override {}
  void was_not_recorded(motion::Stretch /*when*/) override {}

  void note(const motion::Event& event, bool has_ended) {
    noted_end_ = event.padded.end;
    journal_.put(event.number,
                 {{"start", seconds(event.padded.start)},
                  {"end", seconds(event.padded.end)},
                  {"has_ended", has_ended},
                  {"columns", thumbnail_size_.columns}},
                 thumbnail_);
  }

  const motion::Detector& detector_;
  regions::Regions regions_;
  std::string camera_;
  motion::ReportFormat format_;
  size_t stride_ = 0;
  motion::EventFinder finder_;
  // Of the frames that have one, that with the most movement since the last event.
  std::vector<std::byte> thumbnail_;
  Plane thumbnail_size_;
  int64_t thumbnail_area_ = 0;
  Time noted_end_{};
};

}  // namespace

std::shared_ptr<Panel> motion_panel(const graph::Showing& showing, size_t filter) {
  const auto* scan = std::any_cast<motion::Exhibit>(&showing.plans[filter].exhibit);
  return scan != nullptr ? std::make_shared<MotionPanel>(showing, *scan) : nullptr;
}

}  // namespace headrace::view
