#include "jobs/motion_outputs.h"

#include "base/error.h"
#include "base/text.h"
#include "engine/drawing/marker.h"
#include "io/media/encoding/png.h"
#include "io/media/muxing/metadata.h"

namespace headrace::jobs {
namespace {

void write_one(VideoOutput& output, std::span<const std::byte> samples, FrameInfo info) {
  info.attachment.reset();
  output.write({samples, samples.size(), samples.size(), 1, {&info, 1}});
}

media::MediaTarget clip_target(const MotionOutputOptions& options) {
  VideoOutputOptions video = options.overlay;
  video.path = fmt::format("{}001.{}", options.clip_prefix, options.clip_format);
  video.format.clear();
  video.tracks = options.clip_tracks;
  if (video.codec.empty()) {
    video.codec = "h264";
    // Camera footage has already lost more than these settings do.
    if (video.codec_options.empty()) video.codec_options = {{"preset", "veryfast"}, {"crf", "20"}};
  }
  return choose_target(video);
}

}  // namespace

MotionOutputs::MotionOutputs(MotionOutputOptions options, const motion::Detector& detector,
                             MotionListing& listing, const IoContext& context)
    : options_(std::move(options)),
      detector_(detector),
      listing_(listing),
      context_(context),
      follower_(options_.rules, *this) {
  const OutputPolicy& policy = options_.overlay.policy;
  if (!options_.boxes.empty()) boxes_.emplace(options_.boxes, policy);
  if (!options_.mask.empty())
    mask_.emplace(VideoOutputOptions{.path = options_.mask, .is_exact = true, .policy = policy},
                  context);
  if (!options_.overlay.path.empty()) overlay_.emplace(options_.overlay, context);
  if (mask_) mask_->set_range(options_.range);
  if (overlay_) overlay_->set_range(options_.range);
  if (!options_.clip_prefix.empty()) clip_target_ = clip_target(options_);
}

void MotionOutputs::follow(const std::string& name, const Excerpt& source,
                           const media::Origin& origin) {
  name_ = name;
  source_ = &source;
  if (origin.demuxer != nullptr && media::is_rotated(origin.demuxer->video())) {
    context_.notices.warn(fmt::format(
        "{}: players show it turned, but regions, boxes and all pictures except the clips' are "
        "as it is stored",
        name));
  }
  if (overlay_) overlay_->carry_over({.hdr = origin.hdr});
  if (clip_target_) clips_.emplace(*clip_target_, origin, context_);
}

void MotionOutputs::begin(const StreamFormat& /*format*/) {
  is_writing_ = true;
  const std::vector<Plane> earlier = format().picture_format().planes;
  follower_.begin(detector_.report_format());
  if (const Plane size = format().picture_format().planes.front();
      finder().examined() && size != earlier.front()) {
    context_.notices.warn(fmt::format(
        "{}: from {} its pictures are {}x{}; regions, areas and boxes are in those pixels", name_,
        clock_text(finder().examined()->end), size.columns, size.rows));
  }
  if (mask_) mask_->begin(format().mask_format());
  if (overlay_) overlay_->begin(format().picture_format());
  is_writing_ = false;
  const motion::EventRules& rules = options_.rules;
  if (clips_)
    clips_->begin(format().picture_format(),
                  rules.padding + rules.min_length + rules.longest_pause());
}

void MotionOutputs::write(const HostBatch& batch) {
  is_writing_ = true;
  if (finder().frames() == 0)
    follower_.finder().start_at(options_.range.start, source_->first_number());
  for (size_t i = 0; i < batch.count; ++i) take(batch.frame(i), batch.info[i]);
  is_writing_ = false;
}

void MotionOutputs::pass_preroll(std::span<const FrameInfo> margins) {
  if (clips_ && finder().frames() == 0) clips_->skip_to(margins.back().time);
}

void MotionOutputs::take(std::span<const std::byte> frame, const FrameInfo& info) {
  if (clips_) clips_->hold(format().picture(frame), info, motion::kLongestFrame);
  const std::vector<motion::TrackedBlob> sightings = follower_.take(frame, info);
  if (boxes_) write_boxes(sightings);
  if (mask_) {
    scratch_.resize(format().picture_format().planes.front().samples());
    format().expand_mask(frame, scratch_);
    write_one(*mask_, scratch_, info);
  }
  if (overlay_) {
    draw(scratch_, frame, info, sightings);
    write_one(*overlay_, scratch_, info);
  }
  if (!clips_) return;
  if (finder().latest() && finder().latest()->peak == info.time)
    draw(thumbnail_, frame, info, sightings);
  advance_clips(info);
}

void MotionOutputs::write_boxes(const std::vector<motion::TrackedBlob>& sightings) {
  std::string lines;
  for (const auto& [object, box] : sightings) {
    fmt::format_to(std::back_inserter(lines), "{},{},{},{},{},{},1,-1,-1,-1\n",
                   finder().frame_number() + 1, object, box.left, box.top, box.width, box.height);
  }
  if (!lines.empty() && boxes_->room_for(1, lines.size(), boxes_->written()) > 0)
    boxes_->write(lines);
}

void MotionOutputs::draw(std::vector<std::byte>& to, std::span<const std::byte> frame,
                         const FrameInfo& info,
                         const std::vector<motion::TrackedBlob>& sightings) const {
  constexpr pictures::Colour kBoxColour{255, 214, 0};
  const std::span<const std::byte> picture = format().picture(frame);
  to.assign(picture.begin(), picture.end());
  pictures::Marker marker(to, format().picture_format());
  for (const auto& [object, box] : sightings)
    marker.outline(box, std::to_string(object), kBoxColour);
  marker.caption(clock_text(info.time) + (info.is_damaged ? "  damaged, not scanned" : ""));
}

void MotionOutputs::advance_clips(const FrameInfo& info) {
  const std::optional<motion::Event>& event = finder().latest();
  if (event && event->number > 0) return clips_->write_until(event->padded.end);
  clips_->forget_before(finder().earliest_start(info.time));
}

std::string MotionOutputs::clip_path(const motion::Event& event,
                                     const std::string& extension) const {
  return fmt::format("{}{:03}.{}", options_.clip_prefix, event.number, extension);
}

void MotionOutputs::event_began(const motion::Event& event) {
  if (options_.announces_events) listing_.announce(event);
  if (clips_) clips_->open(clip_path(event, options_.clip_format), event.padded.start);
}

void MotionOutputs::event_ended(const motion::Event& event) {
  if (!clips_) return listing_.add(event, "", "");
  clips_->write_until(event.padded.end);
  const std::string clip = clips_->close();
  OutputFile file(clip_path(event, "png"), options_.overlay.policy);
  file.declare_whole();
  const std::string png = media::encode_png(thumbnail_, format().picture_format(),
                                            media::thumbnail_size(format().picture_format()));
  if (file.room_for(1, png.size(), 0) > 0) file.write(png);
  file.commit();
  listing_.add(event, clip, file.is_full() ? "" : file.name());
}

void MotionOutputs::scene_changed(motion::Stretch when, motion::SceneChange kind) {
  listing_.add(when, kind);
}

void MotionOutputs::was_not_read(motion::Stretch when) {
  met_damage_ = true;
  context_.notices.damage(fmt::format(
      "{}: is damaged or cut off from {} to {}, and was not scanned there", name_,
      clock_text(when.start), when.end > when.start ? clock_text(when.end) : "its end"));
  listing_.add_unread(when);
}

void MotionOutputs::was_not_recorded(motion::Stretch when) { listing_.add_gap(when); }

void MotionOutputs::finish() {
  is_writing_ = true;
  follower_.finder().finish(context_.stop ? std::nullopt : source_->lost_until());
  if (clips_) clips_->finish();
  if (boxes_) boxes_->commit();
  if (mask_) mask_->finish();
  if (overlay_) overlay_->finish();
  is_writing_ = false;
}

}  // namespace headrace::jobs
