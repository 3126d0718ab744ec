#pragma once

#include <optional>
#include <string>

#include "engine/excerpt.h"
#include "filters/motion/detector.h"
#include "filters/motion/events.h"
#include "io/media/muxing/clip_writer.h"
#include "io/video_output.h"
#include "jobs/motion_listing.h"

namespace headrace::jobs {

// For one input. An empty path means that it is not wanted.
struct MotionOutputOptions {
  std::string boxes;
  std::string mask;
  VideoOutputOptions overlay;  // its codec is the clips' too
  media::TrackOptions clip_tracks;
  std::string clip_prefix;  // the path up to the event's number
  std::string clip_format;
  TimeRange range;
  motion::EventRules rules;
  bool announces_events = false;
};

// Takes the detector's frames for one input, and makes from them all that was asked for.
class MotionOutputs final : public Sink, private motion::Listener {
 public:
  // Claims the files, so that a mistake shows before any work is done.
  MotionOutputs(MotionOutputOptions options, const motion::Detector& detector,
                MotionListing& listing, const IoContext& context);

  // Before begin(). Both must outlive this object.
  void follow(const std::string& name, const Excerpt& source, const media::Origin& origin);

  void begin(const StreamFormat& format) override;
  void write(const HostBatch& batch) override;
  void pass_preroll(std::span<const FrameInfo> margins) override;
  void finish() override;

  const motion::EventFinder& finder() const { return follower_.finder(); }
  bool met_damage() const { return met_damage_; }
  // Whether an error came from an output, and not from the input.
  bool has_failed() const { return is_writing_; }

 private:
  void event_began(const motion::Event& event) override;
  void event_ended(const motion::Event& event) override;
  void scene_changed(motion::Stretch when, motion::SceneChange kind) override;
  void was_not_read(motion::Stretch when) override;
  void was_not_recorded(motion::Stretch when) override;

  const motion::ReportFormat& format() const { return follower_.format(); }
  void take(std::span<const std::byte> frame, const FrameInfo& info);
  void write_boxes(const std::vector<motion::TrackedBlob>& sightings);
  void draw(std::vector<std::byte>& to, std::span<const std::byte> frame, const FrameInfo& info,
            const std::vector<motion::TrackedBlob>& sightings) const;
  void advance_clips(const FrameInfo& info);
  std::string clip_path(const motion::Event& event, const std::string& extension) const;

  MotionOutputOptions options_;
  const motion::Detector& detector_;
  MotionListing& listing_;
  IoContext context_;
  std::string name_;
  const Excerpt* source_ = nullptr;
  motion::Follower follower_;
  bool met_damage_ = false;
  bool is_writing_ = false;

  std::optional<OutputFile> boxes_;
  std::optional<VideoOutput> mask_;
  std::optional<VideoOutput> overlay_;
  std::vector<std::byte> scratch_;
  std::optional<media::MediaTarget> clip_target_;
  std::optional<media::ClipWriter> clips_;
  std::vector<std::byte> thumbnail_;
};

}  // namespace headrace::jobs
