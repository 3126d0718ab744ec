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
  return contract;
}

void Surveyor::reset(Compute& /*compute*/) { analysis_.reset(); }

void Surveyor::measure(const Arrivals& pictures, Address results, Compute& /*compute*/) {
  analysis_.kernels().measure(pictures, results);
}

void Surveyor::process(const Window& input, Output& output, Compute& /*compute*/) {
  for (int64_t frame = 0; frame < input.size(); ++frame) {
    note(analysis_.judge(input, frame), input.info(frame));
    // It holds nothing, and shows the progress.
    output.add_picture({.is_preroll = input.info(frame).is_preroll});
  }
}

Contract RateSurveyor::prepare(const StreamFormat& pictures, Compute& compute) {
  const Rational rate = pictures.rate;
  if (!backlogs_.empty()) return Surveyor::prepare(pictures, compute);
  const auto watch = [&](const Cadence& cadence) {
    for (const Rational drift : {Rational{1, 1}, kDrifts[0], kDrifts[1]}) {
      const Rational pace = cadence.pace() * drift;
      if (std::ranges::count(backlogs_, pace, &Backlog::pace) == 0)
        backlogs_.push_back({pace, time_of_frame(1, rate * pace)});
    }
  };
  watch(options_.soft_cadence.value_or(kPulldown));
  for (const Candidate& candidate : candidates_for(rate, options_)) watch(candidate.kind.cadence);
  return Surveyor::prepare(pictures, compute);
}

void RateSurveyor::note(const Analysis::Verdict& verdict, const FrameInfo& frame) {
  paces_.add(verdict.frame_class, std::ssize(verdict.pictures), frame.duration);
  const Paces::Share& share = paces_.latest();
  if (share.kind.footage == Footage::video && share.lasts) has_seen_video_ = true;
  for (const Planned& picture : verdict.pictures) {
    const Time available = picture.info.duration + picture.info.gap_after;
    for (Backlog& backlog : backlogs_) {
      backlog.now = std::max(backlog.now + backlog.period - available, Time::zero());
      backlog.worst = std::max(backlog.worst, backlog.now);
    }
  }
}

bool RateSurveyor::holds_all(Rational pace) const {
  const auto backlog = std::ranges::find(backlogs_, pace, &Backlog::pace);
  return backlog != backlogs_.end() && backlog->worst <= kMaxBacklog;
}

std::optional<Rational> RateSurveyor::fastest_pace() const {
  const Tally* fastest = paces_.fastest();
  if (fastest == nullptr) return options_.pace;
  if (fastest->kind.footage == Footage::video) return std::nullopt;
  return fastest->exact_pace();
}

std::optional<Rational> RateSurveyor::constant_pace() const {
  const auto& shares = paces_.shares();
  if (shares.empty()) return options_.pace;
  const Tally& main = std::ranges::max_element(shares, {}, [](const auto& one) {
                        return one.second.frames;
                      })->second;
  if (main.kind.footage == Footage::video) return std::nullopt;
  // Slower footage would judder at a pace that is only a little faster than its own.
  const bool suits_all = std::ranges::all_of(shares, [&](const auto& other) {
    return other.first >= main.kind.cadence.pace().value() || paces_.is_brief(other.second);
  });
  if (suits_all && holds_all(main.exact_pace())) return main.exact_pace();
  // Whole frames that repeat are at their best where they were.
  const bool is_of_frames = std::ranges::all_of(shares, [&](const auto& other) {
    const Footage footage = other.second.kind.footage;
    return footage == Footage::repeated || other.first == 1 || paces_.is_brief(other.second);
  });
  return is_of_frames && holds_all({1, 1}) ? std::optional(Rational{1, 1}) : std::nullopt;
}

void set_preroll(Plan& plan, const Options& options) {
  plan.preroll.postroll_frames = Analysis::kLookAhead;
  if (!options.needs_measurements()) {
    plan.preroll_frames = Analysis::kLookAhead;
    return;
  }
  // A still is whatever came before it, so no fixed pre-roll is enough.
  plan.preroll.preroll = std::chrono::seconds(4);
  plan.preroll_trial = [options] {
    const auto surveyor = std::make_shared<Surveyor>(options);
    return Trial{surveyor, [surveyor] { return surveyor->has_settled(); }};
  };
}

}  // namespace headrace::deinterlace
