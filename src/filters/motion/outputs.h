#pragma once

#include "filters/motion/detector.h"
#include "filters/motion/listing.h"

namespace headrace::motion {

// For one input. An empty path means that it is not wanted.
struct OutputOptions {
  std::string boxes;
  std::string mask;
  std::string overlay;
  std::string clip_prefix;  // the path up to the event's number
  std::string clip_format;
  EventRules rules;
};

// For the live page.
struct Exhibit {
  const Detector* detector = nullptr;
  Regions regions;
  EventRules rules;
};

// Takes the detector's frames for one input, finds objects and events in them, and makes all that
// was asked for.
class Outputs final : public Sink, private Listener {
 public:
  // Claims the files, so that a mistake shows before any work is done. `masks` may be null.
  Outputs(OutputOptions options, FilterInput input, const Detector& detector, Sink* masks,
          Listing& listing, Environment& environment);

  void begin(const StreamFormat& format) override;
  void write(const HostBatch& batch) override;
  void pass_preroll(std::span<const FrameInfo> preroll) override;
  void finish() override;

  const EventFinder& finder() const { return *finder_; }
  bool met_damage() const { return met_damage_; }
  // Whether an error came from an output, and not from the input.
  bool has_failed() const { return is_writing_; }

 private:
  void event_began(const Event& event) override;
  void event_ended(const Event& event) override;
  void scene_changed(Stretch when, SceneChange kind) override { listing_.add(when, kind); }
  void was_not_read(Stretch when) override;
  void was_not_recorded(Stretch when) override { listing_.add_gap(when); }

  void take(std::span<const std::byte> frame, const FrameInfo& info);
  void write_boxes(const std::vector<TrackedBlob>& objects);
  void draw(std::vector<std::byte>& to, std::span<const std::byte> frame, const FrameInfo& info,
            const std::vector<TrackedBlob>& objects) const;
  std::string clip_path(const Event& event, const std::string& extension) const;

  OutputOptions options_;
  FilterInput input_;
  const Detector& detector_;
  Listing& listing_;
  Environment& environment_;
  ReportFormat format_;
  std::optional<EventFinder> finder_;
  Tracker tracker_;
  bool has_finished_ = true;
  bool met_damage_ = false;
  bool is_writing_ = false;

  std::unique_ptr<TextOutput> boxes_;
  std::unique_ptr<Sink> mask_file_;
  std::vector<Sink*> masks_;
  std::unique_ptr<Sink> overlay_;
  std::vector<std::byte> scratch_;
  std::unique_ptr<ClipSink> clips_;
  std::vector<std::byte> thumbnail_;
};

}  // namespace headrace::motion
