#pragma once

#include "filters/motion/detector.h"
#include "filters/motion/event_clips.h"

namespace headrace::motion {

// For one input. An empty path means that it is not wanted.
struct OutputOptions {
  std::string boxes;
  std::string mask;
  std::string overlay;
  std::string clip_prefix;  // the path up to the event's time
  std::string clip_format;
  Time max_clip = std::chrono::minutes(5);
  EventRules rules;
  // When a picture was taken, if that is known and the input is no camera.
  std::function<WallTime(Time)> wall_time;
};

// For the live page.
struct Exhibit {
  const Detector* detector = nullptr;
  Regions regions;
  EventRules rules;
  std::string camera;  // if the job has several
};

// Takes the detector's frames for one input, finds objects and events in them, and makes all that
// was asked for. It lasts through all of a camera's connections, whose times it puts on one clock.
class Outputs final : private Listener {
 public:
  // Claims the files, so that a mistake shows before any work is done. `masks` may be null.
  Outputs(OutputOptions options, Sink* masks, Listing& listing, Environment& environment);

  // For one run. The sink must go before the input, the detector and this object do. Finishing it
  // finishes the files too, unless the input is a camera.
  std::unique_ptr<Sink> connect(const FilterInput& input, const Detector& detector);
  // Between a camera's connections.
  void lose_camera(const std::string& cause);
  // After its last one.
  void finish_camera();

  // Null before the first run has begun.
  const EventFinder* finder() const { return finder_ ? &*finder_ : nullptr; }
  bool met_damage() const { return met_damage_; }
  // Whether an error came from an output, and not from the input.
  bool has_failed() const { return is_writing_; }

 private:
  class Connection;

  void event_began(const Event& event) override;
  void event_ended(const Event& event) override;
  void scene_changed(Stretch when, SceneChange kind) override { listing_.add(when, kind); }
  void was_not_read(Stretch when) override;
  void was_not_recorded(Stretch when) override { listing_.add(when, Listing::Unread::gap); }

  void begin(const ReportFormat& format);
  void write(const HostBatch& batch);
  void end_run();
  void finish(std::optional<Time> lost_until);

  void follow_clock(const FrameInfo& info);
  void take(std::span<const std::byte> frame, FrameInfo info);
  void keep_clip(std::span<const std::byte> frame, const FrameInfo& info,
                 const std::vector<TrackedBlob>& objects);
  void write_boxes(const std::vector<TrackedBlob>& objects);
  void draw(std::vector<std::byte>& to, std::span<const std::byte> frame, const FrameInfo& info,
            const std::vector<TrackedBlob>& objects) const;
  std::string clip_name(Time start) const;

  OutputOptions options_;
  Listing& listing_;
  Environment& environment_;
  std::optional<FilterInput> input_;  // of the latest run
  ReportFormat format_;
  std::optional<EventFinder> finder_;
  Tracker tracker_;
  bool has_finished_ = true;
  bool met_damage_ = false;
  bool is_writing_ = false;

  bool is_run_new_ = true;
  bool is_offline_ = false;  // until a picture has been examined again
  // What is added to a run's times for the findings; and for the videos, which close the gaps.
  Time offset_{};
  Time video_offset_{};
  Time video_end_{};

  std::unique_ptr<TextOutput> boxes_;
  std::unique_ptr<Sink> mask_file_;
  std::vector<Sink*> masks_;
  std::unique_ptr<Sink> overlay_;
  std::vector<std::byte> scratch_;
  std::optional<EventClips> clips_;  // in the run's own times
  bool is_cutting_short_ = false;
  std::vector<std::byte> thumbnail_;
};

}  // namespace headrace::motion
