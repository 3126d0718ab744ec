#include "io/media/demuxing/timeline.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "engine/format.h"

namespace headrace::media {
namespace {

// The fastest pace that the stamps keep. Zero if they show none.
double fastest_rate(std::span<const Stamp> stamps) {
  std::vector<double> steps;
  for (size_t i = 0; i + 1 < stamps.size(); ++i) {
    const std::optional<Time> from = stamps[i].time;
    const std::optional<Time> to = stamps[i + 1].time;
    if (from && to && *to > *from) steps.push_back(seconds(*to - *from));
  }
  if (steps.empty()) return 0;
  // Their mean undoes the rounding.
  const double shortest = std::ranges::min(steps);
  std::erase_if(steps, [&](double step) { return step > 1.4 * shortest; });
  return static_cast<double>(steps.size()) / std::accumulate(steps.begin(), steps.end(), 0.0);
}

}  // namespace

Rational choose_frame_rate(std::span<const Stamp> stamps, std::span<const Rational> candidates) {
  // Measured over pairs of frames, which in 3:2 pulldown are all five fields long.
  std::vector<double> rates;
  for (size_t i = 0; i + 2 < stamps.size(); ++i) {
    const std::optional<Time> from = stamps[i].time;
    const std::optional<Time> to = stamps[i + 2].time;
    if (!from || !to || *to <= *from) continue;
    rates.push_back((stamps[i].fields + stamps[i + 1].fields) / 2.0 / seconds(*to - *from));
  }
  std::sort(rates.begin(), rates.end());
  for (const Rational rate : candidates) {
    if (!rates.empty() && std::abs(rate.value() / rates[rates.size() / 2] - 1) < 0.05) return rate;
  }
  constexpr double kFastestUsualRate = 61;
  const double measured = fastest_rate(stamps);
  for (const Rational rate : candidates) {
    const bool is_clock = rate.value() > kFastestUsualRate && rate.value() > 2.5 * measured;
    if (rate.numerator > 0 && (!is_clock || measured == 0)) return rate;
  }
  if (measured > 0) return nearest_usual_rate(measured);
  return {25, 1};
}

Rational mean_frame_rate(std::span<const Stamp> stamps) {
  // Faster ones have only come in a burst.
  constexpr double kFastestRate = 60;
  const std::optional<Time> from = stamps.front().time;
  const std::optional<Time> to = stamps.back().time;
  if (!from || to <= from) return {25, 1};
  return nearest_usual_rate(
      std::min(static_cast<double>(stamps.size() - 1) / seconds(*to - *from), kFastestRate));
}

void Timeline::set_pace(Rational frame_rate, Time tick) {
  anchor_ = expected();
  fields_since_anchor_ = 0;
  field_rate_ = frame_rate * Rational{2, 1};
  // The anchor and the stamp may each have been rounded by half a tick.
  tolerance_ = std::min(tick + tick / 8, time_of_frame(1, field_rate_) / 2);
}

void Timeline::place(const Stamp& stamp, FrameInfo& info) {
  const bool is_off_pace = stamp.time && std::chrono::abs(*stamp.time - expected()) > tolerance_;
  if (is_off_pace && (!latest_ || *stamp.time > *latest_)) {
    anchor_ = *stamp.time;
    fields_since_anchor_ = 0;
  }
  info.time = expected();
  latest_ = info.time;
  fields_since_anchor_ += stamp.fields;
  info.duration = expected() - info.time;
}

void Timeline::close(FrameInfo& info, Time next) {
  const Time step = next - info.time;
  if (step > info.duration * 7 / 4) {
    info.gap_after = step - info.duration;
  } else {
    info.duration = step;
  }
}

Time Timeline::expected() const {
  return anchor_ + time_of_frame(fields_since_anchor_, field_rate_);
}

}  // namespace headrace::media
