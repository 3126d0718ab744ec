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

class Outputs::Connection final : public Sink {
 public:
  Connection(Outputs& outputs, const Detector& detector) : outputs_(outputs), detector_(detector) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  // Both reach into the input, which is about to be closed.
  ~Connection() override {
    outputs_.clips_.reset();
    outputs_.input_->has_passed_over = nullptr;
  }

  void begin(const StreamFormat& /*format*/) override { outputs_.begin(detector_.report_format()); }
  void write(const HostBatch& batch) override { outputs_.write(batch); }
  void pass_preroll(std::span<const FrameInfo> preroll) override {
    if (outputs_.clips_ && outputs_.is_run_new_) outputs_.clips_->skip_to(preroll.back().time);
  }
  void finish() override { outputs_.end_run(); }

 private:
  Outputs& outputs_;
  const Detector& detector_;
};

Outputs::Outputs(OutputOptions options, Sink* masks, Listing& listing, Environment& environment)
    : options_(std::move(options)), listing_(listing), environment_(environment) {
  if (!options_.boxes.empty()) boxes_ = environment.open_text(options_.boxes);
  if (!options_.mask.empty()) mask_file_ = environment.open_video(options_.mask, true);
  masks_ = {mask_file_.get(), masks};
  std::erase(masks_, nullptr);
  if (!options_.overlay.empty()) overlay_ = environment.open_video(options_.overlay, false);
}

std::unique_ptr<Sink> Outputs::connect(const FilterInput& input, const Detector& detector) {
  input_.emplace(input);
  is_run_new_ = true;
  if (!options_.clip_prefix.empty())
    clips_.emplace(options_.clip_format, input.wall_time != nullptr, listing_, environment_);
  return std::make_unique<Connection>(*this, detector);
}

// At a change of format an event ends, and the numbers of events and objects go on.
void Outputs::begin(const ReportFormat& format) {
  is_writing_ = true;
  if (std::exchange(has_finished_, false)) {
    finder_.emplace(options_.rules, static_cast<Listener&>(*this));
    tracker_ = {};
  }
  finder_->interrupt();
  const ReportFormat earlier = std::exchange(format_, format);
  if (const Plane size = format_.picture_format().planes.front();
      finder_->examined() && size != earlier.picture_format().planes.front()) {
    environment_.notices.warn(fmt::format(
        "{}: from {} its pictures are {}x{}; regions, areas and boxes are in those pixels",
        input_->name, clock_text(finder_->examined()->end), size.columns, size.rows));
  }
  for (Sink* mask : masks_) mask->begin(format_.mask_format());
  if (overlay_) overlay_->begin(format_.picture_format());
  is_writing_ = false;
  const EventRules& rules = options_.rules;
  if (clips_)
    clips_->begin(
        format_.picture_format(),
        rules.padding + rules.min_length + std::max(rules.longest_pause(), Sieve::kLongestDoubt));
}

void Outputs::write(const HostBatch& batch) {
  is_writing_ = true;
  if (finder_->frames() == 0) finder_->start_at(input_->range.start, input_->first_number());
  for (size_t i = 0; i < batch.count; ++i) take(batch.frame(i), batch.info[i]);
  is_writing_ = false;
}

// An event keeps the clock that it began with, so that all that is said of it agrees.
void Outputs::follow_clock(const FrameInfo& info) {
  const auto& wall_time = input_->wall_time ? input_->wall_time : options_.wall_time;
  const bool is_first = std::exchange(is_run_new_, false);
  if (is_first && input_->wall_time && finder_->examined()) {
    constexpr Time kShortestGap = std::chrono::milliseconds(1);
    offset_ = std::max(wall_time(info.time) - *listing_.wall_time(Time::zero()),
                       finder_->examined()->end + kShortestGap) -
              info.time;
    video_offset_ = video_end_ - info.time;
  }
  if (wall_time && (is_first || (input_->wall_time && !finder_->latest())))
    listing_.set_clock(wall_time(info.time) - (info.time + offset_));
}

void Outputs::take(std::span<const std::byte> frame, FrameInfo info) {
  follow_clock(info);
  if (clips_) clips_->hold(format_.picture(frame), info);
  FrameInfo in_video = info;
  in_video.time += video_offset_;
  video_end_ = in_video.time + info.duration;
  info.time += offset_;
  info.follows_loss = info.follows_loss || is_offline_;

  const Report report = format_.report(frame);
  finder_->add(info, report);
  is_offline_ = is_offline_ && info.is_damaged;
  const std::vector<TrackedBlob> objects = tracker_.follow(report.blobs);
  if (environment_.audience == Environment::Audience::stream) {
    for (const TrackedBlob& one : objects) listing_.add(one, finder_->frame_number(), info.time);
  }
  if (boxes_) write_boxes(objects);
  if (!masks_.empty()) {
    scratch_.resize(format_.picture_format().planes.front().samples());
    format_.expand_mask(frame, scratch_);
  }
  for (Sink* mask : masks_) write_one(*mask, scratch_, in_video);
  if (overlay_) {
    draw(scratch_, frame, info, objects);
    write_one(*overlay_, scratch_, in_video);
  }
  if (clips_) keep_clip(frame, info, objects);
}

void Outputs::keep_clip(std::span<const std::byte> frame, const FrameInfo& info,
                        const std::vector<TrackedBlob>& objects) {
  const std::optional<Event>& event = finder_->latest();
  if (event && (event->peak == info.time || thumbnail_.empty()))
    draw(thumbnail_, frame, info, objects);
  if (!event || event->number == 0)
    return clips_->forget_before(finder_->earliest_start(info.time) - offset_);
  clips_->write_until(event->padded.end - offset_);
  // What goes on is the next event, so that none waits for ever to be listed.
  if (info.time + 2 * info.duration <= event->padded.start + options_.max_clip) return;
  is_cutting_short_ = event->padded.end > info.time + info.duration;
  finder_->interrupt();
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
  const std::optional<WallTime> time = listing_.wall_time(info.time);
  marker.caption((time ? local_text(*time, "%F %T") : clock_text(info.time)) +
                 (info.is_damaged ? "  damaged, not scanned" : ""));
}

// Names sort by time, and have no colon, which some disks refuse.
std::string Outputs::clip_name(Time start) const {
  if (const std::optional<WallTime> time = listing_.wall_time(start))
    return options_.clip_prefix + local_text(*time, "%Y%m%d-%H%M%S");
  const int64_t whole = std::chrono::floor<std::chrono::seconds>(std::max(start, Time())).count();
  return fmt::format("{}{:02}h{:02}m{:02}s", options_.clip_prefix, whole / 3600, whole / 60 % 60,
                     whole % 60);
}

void Outputs::event_began(const Event& event) {
  listing_.announce(event, !input_->can_read_twice);
  if (clips_) clips_->open(clip_name(event.padded.start), event.padded.start - offset_);
}

void Outputs::event_ended(const Event& event) {
  if (!clips_) return listing_.add(event, {});
  clips_->write_until(event.padded.end - offset_);
  clips_->close(event, std::exchange(thumbnail_, {}), std::exchange(is_cutting_short_, false));
}

void Outputs::was_not_read(Stretch when) {
  if (is_offline_) return listing_.add(when, Listing::Unread::offline);
  met_damage_ = true;
  const auto text_of = [this](Time time) {
    return input_->wall_time ? local_text(*listing_.wall_time(time), "%F %T") : clock_text(time);
  };
  if (input_->has_passed_over &&
      input_->has_passed_over(when.start - offset_, when.end - offset_)) {
    environment_.notices.damage(fmt::format(
        "{}: comes faster than it is examined, and was not scanned from {} to {}; try --downscale "
        "2, or the camera's smaller stream",
        input_->name, text_of(when.start), text_of(when.end)));
    return listing_.add(when, Listing::Unread::overload);
  }
  environment_.notices.damage(fmt::format(
      "{}: is damaged or cut off from {} to {}, and was not scanned there", input_->name,
      text_of(when.start), when.end > when.start ? text_of(when.end) : "its end"));
  listing_.add(when, Listing::Unread::damage);
}

void Outputs::end_run() {
  if (!input_->wall_time) {
    const bool may_be_cut_off = input_->excerpt != nullptr && !environment_.stop;
    return finish(may_be_cut_off ? input_->excerpt->lost_until() : std::nullopt);
  }
  is_writing_ = true;
  if (finder_) finder_->interrupt();
  if (clips_) clips_->finish();
  is_writing_ = false;
}

void Outputs::lose_camera(const std::string& cause) {
  const std::optional<Stretch> examined = finder_ ? finder_->examined() : std::nullopt;
  is_offline_ = examined.has_value();
  listing_.announce_loss(examined ? std::optional(examined->end) : std::nullopt, cause);
}

void Outputs::finish_camera() {
  if (has_finished_) return;
  const std::optional<WallTime> zero = listing_.wall_time(Time::zero());
  finish(is_offline_ ? std::optional(wall_time_now() - *zero) : std::nullopt);
}

void Outputs::finish(std::optional<Time> lost_until) {
  is_writing_ = has_finished_ = true;
  finder_->finish(lost_until);
  if (clips_) clips_->finish();
  if (boxes_) boxes_->commit();
  for (Sink* mask : masks_) mask->finish();
  if (overlay_) overlay_->finish();
  is_writing_ = false;
}

}  // namespace headrace::motion
