#pragma once

#include <atomic>
#include <chrono>

#include "filters/deinterlace/content/analysis.h"
#include "filters/filter.h"

namespace headrace::deinterlace {

// Finds out what the Deinterlacer would make of a stream, and makes no pictures.
class Surveyor final : public Operator {
 public:
  // How late a picture may be shown where extra ones must fit a constant rate.
  static constexpr Time kMaxBacklog = std::chrono::milliseconds(125);

  // The opening is at most `opening_frames` long, and less if it moves.
  Surveyor(const Options& options, int64_t opening_frames, Findings::Listener listener = {})
      : options_(options),
        opening_frames_(opening_frames),
        analysis_(options, std::move(listener)) {}

  // Roughly what one frame costs one CPU core.
  static double cpu_seconds_per_frame(const StreamFormat& format);

  Contract prepare(const StreamFormat& pictures, Compute& compute) override;
  void reset(Compute& compute) override;
  void measure(const Arrivals& pictures, Address results, Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

  // Once true, more frames do not change opening(). Any thread may ask.
  bool has_seen_opening() const { return has_seen_opening_; }
  // What most of its moving frames are, or else most of its still ones. None if there was no frame.
  std::optional<Kind> opening() const;
  // The rate that suits the opening.
  OutputRate opening_rate() const;
  // The content's own rate if that holds every picture so far, or else the rate for video.
  OutputRate constant_rate() const;
  bool has_settled() const { return analysis_.has_settled(); }
  Findings& findings() { return analysis_.findings(); }

 private:
  // How far pictures fall behind if each takes at least `period`.
  struct Backlog {
    void add(Time period, Time available);
    Time now{};
    Time worst{};
  };
  struct KindCount {
    Kind kind;
    int64_t weight = 0;
  };

  void add_to_opening(const FrameClass& frame_class);

  Options options_;
  int64_t opening_frames_;
  Analysis analysis_;
  Time frame_period_{};
  std::vector<KindCount> opening_;
  int64_t moving_frames_ = 0;
  std::atomic<bool> has_seen_opening_ = false;
  int64_t frames_ = 0;
  int64_t pulldown_frames_ = 0;
  Backlog at_film_rate_;
  Backlog at_frame_rate_;
};

// About a minute.
constexpr int64_t kMaxOpeningFrames = 1500;

// A still opening says nothing of what it is, so this looks ahead to set the options' `opening`,
// and the `output_rate` that suits it.
void survey_opening(Options& options, Passes& passes);
// What must be read round a range for its frames to be judged as in a whole run.
void set_preroll(Plan& plan, const Options& options);

}  // namespace headrace::deinterlace
