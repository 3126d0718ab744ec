#include "filters/deinterlace/content/surveyor.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace headrace::deinterlace {
namespace {

// Film at 24 or 25 frames a second in NTSC's fields, or at 23.976 in PAL's, slips against the
// nearest cadence by so much.
constexpr std::array<Rational, 2> kDrifts{{{1001, 1000}, {1000, 1001}}};

}  // namespace

double Surveyor::cpu_seconds_per_frame(const StreamFormat& format) {
  constexpr double kBytesPerSecond = 4e9;
  return static_cast<double>(format.frame_bytes()) / kBytesPerSecond;
}

Contract Surveyor::prepare(const StreamFormat& pictures, Compute& compute) {
  const StreamFormat input = as_video(pictures);
  Contract contract = analysis_.prepare(input, compute);
  contract.output = {.rate = input.rate};
  return contract;
}

void Surveyor::reset(Compute& /*compute*/) { analysis_.reset(); }

void Surveyor::measure(const Arrivals& pictures, Address results, Compute& /*compute*/) {
  analysis_.kernels().measure(pictures, results);
}

void Surveyor::process(const Window& input, Output& output, Compute& /*compute*/) {
  for (int64_t frame = 0; frame < input.size(); ++frame) {
    note(analysis_.judge(input, frame));
    // It holds nothing, and shows the progress.
    output.add_picture({.is_preroll = input.info(frame).is_preroll});
  }
}

Contract RateSurveyor::prepare(const StreamFormat& pictures, Compute& compute) {
  const Rational rate = pictures.rate;
  if (!backlogs_.empty()) return Surveyor::prepare(pictures, compute);
  half_second_ = std::llround(rate.value() / 2);
  const auto watch = [&](const Cadence& cadence) {
    for (const Rational drift : {Rational{1, 1}, kDrifts[0], kDrifts[1]}) {
      const Rational pace = cadence.pace() * drift;
      if (std::ranges::count(backlogs_, pace, &Backlog::pace) == 0)
        backlogs_.push_back({pace, time_of_frame(1, rate * pace)});
    }
  };
  watch(options_.soft_cadence);
  for (const Candidate& candidate : candidates_for(rate, options_)) watch(candidate.kind.cadence);
  return Surveyor::prepare(pictures, compute);
}

void RateSurveyor::note(const Analysis::Verdict& verdict) {
  const Kind& kind = verdict.frame_class.kind;
  const double pace = kind.cadence.pace().value();
  in_a_row_ = std::exchange(latest_pace_, pace) == pace ? in_a_row_ + 1 : 1;
  Tally& tally = tallies_.try_emplace(pace, Tally{kind}).first->second;
  ++frames_;
  ++tally.frames;
  tally.pictures += std::ssize(verdict.pictures);
  tally.breaks += verdict.frame_class.breaks_cadence ? 1 : 0;
  tally.longest = std::max(tally.longest, in_a_row_);
  if (kind.footage == Footage::video && in_a_row_ > half_second_) has_seen_video_ = true;
  for (const Planned& picture : verdict.pictures) {
    const Time available = picture.info.duration + picture.info.gap_after;
    for (Backlog& backlog : backlogs_) {
      backlog.now = std::max(backlog.now + backlog.period - available, Time::zero());
      backlog.worst = std::max(backlog.worst, backlog.now);
    }
  }
}

// Edits add pictures too, but one for every two or so. A cadence that slips takes a break for each
// of its fields or frames to gain a picture, and a blend none.
Rational RateSurveyor::Tally::exact_pace() const {
  const Cadence& cadence = kind.cadence;
  const double due = static_cast<double>(frames) * cadence.pace().value();
  const double surplus = static_cast<double>(pictures) - due;
  const double breaks_each = static_cast<double>(breaks) / std::max(std::abs(surplus), 1.0);
  const int places = cadence.fields / (kind.footage == Footage::repeated ? 2 : 1);
  const bool slips =
      kind.footage == Footage::blended ? breaks_each < 1 : breaks_each > 0.7 * places;
  for (const Rational drift : kDrifts) {
    const double expected = due * (drift.value() - 1);
    if (slips && std::abs(expected) > 2.5 &&
        std::abs(surplus - expected) < 1 + std::abs(expected) / 4)
      return cadence.pace() * drift;
  }
  return cadence.pace();
}

bool RateSurveyor::is_brief(const Tally& tally) const {
  return tally.longest <= half_second_ && 10 * tally.frames < frames_;
}

bool RateSurveyor::holds_all(Rational pace) const {
  const auto backlog = std::ranges::find(backlogs_, pace, &Backlog::pace);
  return backlog != backlogs_.end() && backlog->worst <= kMaxBacklog;
}

std::optional<Rational> RateSurveyor::fastest_pace() const {
  for (auto tally = tallies_.rbegin(); tally != tallies_.rend(); ++tally) {
    if (is_brief(tally->second)) continue;
    if (tally->second.kind.footage == Footage::video) return std::nullopt;
    return tally->second.exact_pace();
  }
  return options_.pace;
}

std::optional<Rational> RateSurveyor::constant_pace() const {
  if (tallies_.empty()) return options_.pace;
  const Tally main = std::ranges::max_element(tallies_, {}, [](const auto& one) {
                       return one.second.frames;
                     })->second;
  if (main.kind.footage == Footage::video) return std::nullopt;
  // Slower footage would judder at a pace that is only a little faster than its own.
  const bool suits_all = std::ranges::all_of(tallies_, [&](const auto& other) {
    return other.first >= main.kind.cadence.pace().value() || is_brief(other.second);
  });
  if (suits_all && holds_all(main.exact_pace())) return main.exact_pace();
  // Whole frames that repeat are at their best where they were.
  const bool is_of_frames = std::ranges::all_of(tallies_, [&](const auto& other) {
    const Footage footage = other.second.kind.footage;
    return footage == Footage::repeated || other.first == 1 || is_brief(other.second);
  });
  return is_of_frames && holds_all({1, 1}) ? std::optional(Rational{1, 1}) : std::nullopt;
}

// A still is whatever came before it, so no fixed pre-roll is enough.
void set_preroll(Plan& plan, const Options& options) {
  plan.preroll = {.preroll = std::chrono::seconds(3), .postroll_frames = Analysis::kLookAhead};
  plan.preroll_trial = [options] {
    const auto surveyor = std::make_shared<Surveyor>(options);
    return Trial{surveyor, [surveyor] { return surveyor->has_settled(); }};
  };
}

}  // namespace headrace::deinterlace
