#include "filters/deinterlace/content/surveyor.h"

#include <algorithm>

namespace headrace::deinterlace {

double Surveyor::cpu_seconds_per_frame(const StreamFormat& format) {
  constexpr double kBytesPerSecond = 4e9;
  return static_cast<double>(format.frame_bytes()) / kBytesPerSecond;
}

Contract Surveyor::prepare(const StreamFormat& pictures, Compute& compute) {
  const StreamFormat input = as_video(pictures);
  Contract contract = analysis_.prepare(input, compute);
  contract.output = {.rate = input.rate};
  frame_period_ = time_of_frame(1, input.rate);
  return contract;
}

void Surveyor::reset(Compute& /*compute*/) { analysis_.reset(); }

void Surveyor::measure(const Arrivals& pictures, Address results, Compute& /*compute*/) {
  analysis_.kernels().measure(pictures, results);
}

void Surveyor::process(const Window& input, Output& output, Compute& /*compute*/) {
  for (int64_t frame = 0; frame < input.size(); ++frame) {
    const Analysis::Verdict verdict = analysis_.judge(input, frame);
    ++frames_;
    pulldown_frames_ += is_pulldown(verdict.frame_class.kind.footage) ? 1 : 0;
    if (!has_seen_opening_) add_to_opening(verdict.frame_class);
    for (const Planned& picture : verdict.pictures) {
      const Time available = picture.info.duration + picture.info.gap_after;
      at_film_rate_.add(frame_period_ * 5 / 4, available);
      at_frame_rate_.add(frame_period_, available);
    }
    // It holds nothing, and shows the progress.
    output.add_picture({.is_preroll = input.info(frame).is_preroll});
  }
}

void Surveyor::Backlog::add(Time period, Time available) {
  now = std::max(now + period - available, Time::zero());
  worst = std::max(worst, now);
}

void Surveyor::add_to_opening(const FrameClass& frame_class) {
  constexpr int64_t kEnoughMovingFrames = 15;
  auto count = std::find_if(opening_.begin(), opening_.end(),
                            [&](const KindCount& other) { return other.kind == frame_class.kind; });
  if (count == opening_.end()) count = opening_.insert(count, {frame_class.kind});
  count->weight += frame_class.has_evidence ? opening_frames_ : 1;
  moving_frames_ += frame_class.has_evidence ? 1 : 0;
  has_seen_opening_ = moving_frames_ == kEnoughMovingFrames || frames_ == opening_frames_;
}

std::optional<Kind> Surveyor::opening() const {
  if (opening_.empty()) return std::nullopt;
  return std::max_element(
             opening_.begin(), opening_.end(),
             [](const KindCount& a, const KindCount& b) { return a.weight < b.weight; })
      ->kind;
}

OutputRate Surveyor::opening_rate() const {
  const Footage footage = opening().value_or(Kind{}).footage;
  if (footage == Footage::video) return OutputRate::video;
  return is_pulldown(footage) ? OutputRate::film : OutputRate::frame;
}

OutputRate Surveyor::constant_rate() const {
  const bool is_mostly_pulldown = 2 * pulldown_frames_ > frames_;
  if (is_mostly_pulldown && at_film_rate_.worst <= kMaxBacklog) return OutputRate::film;
  // At the frame rate, every fourth picture of 3:2 would be shown twice.
  constexpr int64_t kStrayFrames = 10;
  const bool is_even = !is_mostly_pulldown && pulldown_frames_ <= kStrayFrames;
  return is_even && at_frame_rate_.worst <= kMaxBacklog ? OutputRate::frame : OutputRate::video;
}

void survey_opening(Options& options, Passes& passes) {
  Surveyor surveyor(options, kMaxOpeningFrames);
  if (!passes.over_opening(surveyor, [&] { return surveyor.has_seen_opening(); })) return;
  options.opening = surveyor.opening();
  options.output_rate = surveyor.opening_rate();
}

// A still is whatever came before it, so no fixed pre-roll is enough.
void set_preroll(Plan& plan, const Options& options) {
  plan.preroll = {.preroll = std::chrono::seconds(3), .postroll_frames = Analysis::kLookAhead};
  plan.preroll_trial = [options] {
    const auto surveyor = std::make_shared<Surveyor>(options, 1);
    return Trial{surveyor, [surveyor] { return surveyor->has_settled(); }};
  };
}

}  // namespace headrace::deinterlace
