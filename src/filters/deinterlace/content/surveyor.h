#pragma once

#include <atomic>
#include <chrono>

#include "filters/deinterlace/content/analysis.h"
#include "filters/filter.h"

namespace headrace::deinterlace {

// Finds out what the Deinterlacer would make of a stream, and makes no pictures.
class Surveyor : public Operator {
 public:
  explicit Surveyor(const Options& options) : analysis_(options) {}

  // Roughly what one frame costs one CPU core.
  static double cpu_seconds_per_frame(const StreamFormat& format);

  Contract prepare(const StreamFormat& pictures, Compute& compute) override;
  void reset(Compute& compute) override;
  void measure(const Arrivals& pictures, Address results, Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

  bool has_settled() const { return analysis_.has_settled(); }
  Findings& findings() { return analysis_.findings(); }

 protected:
  virtual void note(const Analysis::Verdict& /*verdict*/, const FrameInfo& /*frame*/) {}

 private:
  Analysis analysis_;
};

// Finds the rate for an output to state. A pace is in pictures for each frame, and none is video's.
class RateSurveyor final : public Surveyor {
 public:
  // How late a picture may be shown where extra ones must fit a constant rate.
  static constexpr Time kMaxBacklog = std::chrono::milliseconds(125);

  explicit RateSurveyor(const Options& options) : Surveyor(options), options_(options) {}

  Contract prepare(const StreamFormat& pictures, Compute& compute) override;

  // Once true, more frames do not change fastest_pace(). Any thread may ask.
  bool has_seen_video() const { return has_seen_video_; }
  // Of all sections but brief ones.
  std::optional<Rational> fastest_pace() const;
  // The content's own if that holds every picture, or else a faster one that does.
  std::optional<Rational> constant_pace() const;

 private:
  // How far pictures fall behind if each takes at least `period`.
  struct Backlog {
    Rational pace;
    Time period{};
    Time now{};
    Time worst{};
  };

  void note(const Analysis::Verdict& verdict, const FrameInfo& frame) override;
  bool holds_all(Rational pace) const;

  Options options_;
  std::vector<Backlog> backlogs_;
  Paces paces_;
  std::atomic<bool> has_seen_video_ = false;
};

// What must be read round a range for its frames to be judged as in a whole run.
void set_preroll(Plan& plan, const Options& options);

}  // namespace headrace::deinterlace
