#include "view/motion_panel.h"

namespace headrace::view {
namespace {

Json box_fields(Box box) { return {box.left, box.top, box.width, box.height}; }

}  // namespace

MotionPanel::MotionPanel(Heading heading, const motion::Detector& detector, motion::Regions regions,
                         const motion::EventRules& rules, Time start)
    : Panel(std::move(heading)),
      detector_(detector),
      regions_(std::move(regions)),
      finder_(rules, *this) {
  finder_.start_at(start, 0);
}

Exhibit MotionPanel::begin(const StreamFormat& /*input*/, const StreamFormat& output, Json& facts) {
  format_ = detector_.report_format();
  stride_ = output.frame_stride();
  const Plane size = format_.picture_format().planes.front();
  facts["panel"] = "motion";
  facts["regions"] = Json::array();
  for (const motion::Region& region : regions_) {
    Json corners;
    for (const auto [x, y] : region.corners)
      corners.push_back(region.is_in_pixels ? Json{x / size.columns, y / size.rows} : Json{x, y});
    facts["regions"].push_back(
        {{"kind", region.is_ignored ? "ignore" : "watch"}, {"corners", corners}});
  }
  return {{{format_.picture_format()}}, format_.thumbnail_offset()};
}

Subject MotionPanel::subject(const Sight& sight, int64_t index) const {
  return {{sight.last_input[index]}, sight.results.picture(index, stride_)};
}

void MotionPanel::annotate(std::span<const std::byte> report, Crop crop, Reply& reply) const {
  constexpr size_t kMaxBoxes = 200;
  Json& boxes = reply.fields["boxes"] = Json::array();
  for (const motion::Blob& blob : format_.report(report).blobs) {
    if (boxes.size() < kMaxBoxes) boxes.push_back(box_fields(blob.box));
  }
  std::vector<std::byte> mask(crop.size().samples());
  format_.sample_mask(report, crop, mask);
  reply.fields["mask"] = reply.attach(mask);
}

void MotionPanel::write(const HostBatch& batch) {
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

void MotionPanel::note(const motion::Event& event, bool has_ended) {
  noted_end_ = event.padded.end;
  journal_.put(event.number,
               {{"start", seconds(event.padded.start)},
                {"end", seconds(event.padded.end)},
                {"has_ended", has_ended},
                {"columns", thumbnail_size_.columns}},
               thumbnail_);
}

void MotionPanel::event_ended(const motion::Event& event) {
  note(event, true);
  thumbnail_.clear();
  thumbnail_area_ = 0;
}

}  // namespace headrace::view
