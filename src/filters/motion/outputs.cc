#include "filters/motion/outputs.h"

#include "base/text.h"
#include "engine/drawing/marker.h"

namespace headrace::motion {
namespace {

void write_one(Sink& output, std::span<const std::byte> samples, FrameInfo info) {
  info.attachment.reset();
  output.write({samples, samples.size(), samples.size(), 1, {&info, 1}});
}

}  // namespace

Outputs::Outputs(OutputOptions options, FilterInput input, const Detector& detector, Sink* masks,
                 Listing& listing, Environment& environment)
    : options_(std::move(options)),
      input_(std::move(input)),
      detector_(detector),
      listing_(listing),
      environment_(environment) {
  if (!options_.boxes.empty()) boxes_ = environment.open_text(options_.boxes);
  if (!options_.mask.empty()) mask_file_ = environment.open_video(options_.mask, true);
  masks_ = {mask_file_.get(), masks};
  std::erase(masks_, nullptr);
  if (!options_.overlay.empty()) overlay_ = environment.open_video(options_.overlay, false);
  if (!options_.clip_prefix.empty())
    clips_ = environment.open_clips(options_.clip_prefix, options_.clip_format);
}

// At a change of format an event ends, and the numbers of events and objects go on.
void Outputs::begin(const StreamFormat& /*format*/) {
  is_writing_ = true;
  if (std::exchange(has_finished_, false)) {
    finder_.emplace(options_.rules, static_cast<Listener&>(*this));
    tracker_ = {};
  }
  finder_->interrupt();
  const ReportFormat earlier = std::exchange(format_, detector_.report_format());
  if (const Plane size = format_.picture_format().planes.front();
      finder_->examined() && size != earlier.picture_format().planes.front()) {
    environment_.notices.warn(fmt::format(
        "{}: from {} its pictures are {}x{}; regions, areas and boxes are in those pixels",
        input_.name, clock_text(finder_->examined()->end), size.columns, size.rows));
  }
  for (Sink* mask : masks_) mask->begin(format_.mask_format());
  if (overlay_) overlay_->begin(format_.picture_format());
  is_writing_ = false;
  const EventRules& rules = options_.rules;
  if (clips_)
    clips_->begin(format_.picture_format(),
                  rules.padding + rules.min_length + rules.longest_pause());
}

void Outputs::write(const HostBatch& batch) {
  is_writing_ = true;
  if (finder_->frames() == 0) finder_->start_at(input_.range.start, input_.first_number());
  for (size_t i = 0; i < batch.count; ++i) take(batch.frame(i), batch.info[i]);
  is_writing_ = false;
}

void Outputs::pass_preroll(std::span<const FrameInfo> preroll) {
  if (clips_ && finder_->frames() == 0) clips_->skip_to(preroll.back().time);
}

void Outputs::take(std::span<const std::byte> frame, const FrameInfo& info) {
  if (clips_) clips_->hold(format_.picture(frame), info, kLongestFrame);
  const Report report = format_.report(frame);
  finder_->add(info, report);
  const std::vector<TrackedBlob> objects = tracker_.follow(report.blobs);
  if (environment_.audience == Environment::Audience::stream) {
    for (const TrackedBlob& one : objects) listing_.add(one, finder_->frame_number(), info.time);
  }
  if (boxes_) write_boxes(objects);
  if (!masks_.empty()) {
    scratch_.resize(format_.picture_format().planes.front().samples());
    format_.expand_mask(frame, scratch_);
  }
  for (Sink* mask : masks_) write_one(*mask, scratch_, info);
  if (overlay_) {
    draw(scratch_, frame, info, objects);
    write_one(*overlay_, scratch_, info);
  }
  if (!clips_) return;
  const std::optional<Event>& event = finder_->latest();
  if (event && event->peak == info.time) draw(thumbnail_, frame, info, objects);
  if (event && event->number > 0) return clips_->write_until(event->padded.end);
  clips_->forget_before(finder_->earliest_start(info.time));
}

void Outputs::write_boxes(const std::vector<TrackedBlob>& objects) {
  std::string lines;
  for (const auto& [object, box] : objects) {
    fmt::format_to(std::back_inserter(lines), "{},{},{},{},{},{},1,-1,-1,-1\n",
                   finder_->frame_number() + 1, object, box.left, box.top, box.width, box.height);
  }
  if (!lines.empty() && boxes_->has_room(lines.size())) boxes_->write(lines);
}

void Outputs::draw(std::vector<std::byte>& to, std::span<const std::byte> frame,
                   const FrameInfo& info, const std::vector<TrackedBlob>& objects) const {
  constexpr pictures::Colour kBoxColour{255, 214, 0};
  const std::span<const std::byte> picture = format_.picture(frame);
  to.assign(picture.begin(), picture.end());
  pictures::Marker marker(to, format_.picture_format());
  for (const auto& [object, box] : objects) marker.outline(box, std::to_string(object), kBoxColour);
  marker.caption(clock_text(info.time) + (info.is_damaged ? "  damaged, not scanned" : ""));
}

std::string Outputs::clip_path(const Event& event, const std::string& extension) const {
  return fmt::format("{}{:03}.{}", options_.clip_prefix, event.number, extension);
}

void Outputs::event_began(const Event& event) {
  if (environment_.audience != Environment::Audience::person || !input_.can_read_twice)
    listing_.announce(event);
  if (clips_) clips_->open(clip_path(event, options_.clip_format), event.padded.start);
}

void Outputs::event_ended(const Event& event) {
  if (!clips_) return listing_.add(event, "", "");
  clips_->write_until(event.padded.end);
  const std::string clip = clips_->close();
  listing_.add(
      event, clip,
      environment_.save_thumbnail(clip_path(event, "png"), thumbnail_, format_.picture_format()));
}

void Outputs::was_not_read(Stretch when) {
  met_damage_ = true;
  environment_.notices.damage(fmt::format(
      "{}: is damaged or cut off from {} to {}, and was not scanned there", input_.name,
      clock_text(when.start), when.end > when.start ? clock_text(when.end) : "its end"));
  listing_.add_unread(when);
}

void Outputs::finish() {
  is_writing_ = has_finished_ = true;
  const bool may_be_cut_off = input_.excerpt != nullptr && !environment_.stop;
  finder_->finish(may_be_cut_off ? input_.excerpt->lost_until() : std::nullopt);
  if (clips_) clips_->finish();
  if (boxes_) boxes_->commit();
  for (Sink* mask : masks_) mask->finish();
  if (overlay_) overlay_->finish();
  is_writing_ = false;
}

}  // namespace headrace::motion
