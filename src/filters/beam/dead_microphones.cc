#include "filters/beam/dead_microphones.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/text.h"

namespace headrace::beam {
namespace {

// An unplugged input still has its converter's noise. It is dead 30 dB below the median microphone
// or, since most may be dead, 50 dB below the upper quartile.
constexpr float kShareOfMedian = 0.0316F;
constexpr float kShareOfQuartile = 0.00316F;
// Slices start this short and double, so that a beam is right from its first samples.
constexpr int kFirstSlice = 16;
// About 30 ms, in which the lowest sound swings from one peak to the other.
constexpr int kSlicesInSpan = 6;
// In a pause a dead microphone is like the others. It stays out for so long, unless it gives a
// signal.
constexpr double kHoldSeconds = 2;

std::vector<double> sorted_distances(const std::vector<Point>& places, Point from) {
  std::vector<double> distances(places.size());
  std::ranges::transform(places, distances.begin(),
                         [&](Point place) { return (place - from).length(); });
  std::ranges::sort(distances);
  return distances;
}

size_t median_rank(size_t count) {
  return std::min(count - 1, std::max<size_t>(1, (count - 1) / 2));
}

// A source amid a tight cluster of microphones is rightly faint at one that is far from them.
std::vector<float> faint_shares_of(const std::vector<Point>& places) {
  double cluster_radius = HUGE_VAL;
  std::vector<double> reaches;
  for (const Point& place : places) {
    const std::vector<double> distances = sorted_distances(places, place);
    cluster_radius = std::min(cluster_radius, distances[median_rank(places.size())] / 2);
    reaches.push_back(std::max(distances.back(), 1e-9));
  }
  std::vector<float> shares(places.size());
  std::ranges::transform(reaches, shares.begin(), [&](double reach) {
    return std::min(kShareOfMedian,
                    static_cast<float>(cluster_radius / (cluster_radius + reach) / 2));
  });
  return shares;
}

int64_t crossing_samples(const Microphones& microphones, double rate) {
  double width = 0;
  for (const Point& place : microphones.places)
    width = std::max(width, sorted_distances(microphones.places, place).back());
  return static_cast<int64_t>(
      std::min(std::ceil(width / microphones.speed_of_sound * rate), 65536.0));
}

}  // namespace

DeadMicrophones::DeadMicrophones(const Microphones& microphones, double rate, FaultReport report)
    : count_(microphones.places.size()),
      pitch_(tiles_for(static_cast<int>(count_)) * kTile),
      rate_(rate),
      report_(std::move(report)),
      crossing_(crossing_samples(microphones, rate)),
      slice_(static_cast<int>(std::bit_ceil(
          static_cast<uint64_t>(std::max<int64_t>({64, std::llround(0.004 * rate), crossing_}))))),
      span_(int64_t{kSlicesInSpan} * slice_),
      hold_(std::llround(kHoldSeconds * rate)),
      faint_shares_(faint_shares_of(microphones.places)) {
  reset();
}

void DeadMicrophones::prepare(const Kernels& kernels) {
  kernels_ = &kernels;
  const size_t slice_floats = slice_ * count_;
  const size_t floats_at_once = kernels.wants_many_items() || !needs_copy() ? 1 << 22 : 1 << 18;
  max_slices_ = static_cast<int>(std::clamp<size_t>(floats_at_once / slice_floats, 1, 1024));
  if (needs_copy()) samples_ = kernels.allocate_zeros(max_slices_ * slice_floats + kTile);
  rows_ = kernels.allocate_floats(size_t{kSwingRows} * max_slices_ * pitch_);
}

void DeadMicrophones::reset() {
  measured_ = 0;
  waiting_.clear();
  recent_.clear();
  health_.assign(count_, {});
  is_dead_.assign(count_, false);
  energy_ = 0;
  missed_energy_.assign(count_, 0);
  has_suspects_ = has_told_too_few_ = false;
}

void DeadMicrophones::measure(const Window& input, int64_t ahead) {
  // The silence after the sound would make a constant swing.
  while (ahead > 0 && !input.has(input.size() + ahead - 1)) --ahead;
  const int64_t end = input.position() + input.size() + ahead;
  while (true) {
    const auto length = static_cast<int>(std::clamp<int64_t>(measured_, kFirstSlice, slice_));
    const int64_t count =
        std::min<int64_t>((end - measured_) / length, length < slice_ ? 1 : max_slices_);
    if (count <= 0) return;
    measure_slices(input[measured_ - input.position()], length, static_cast<int>(count));
  }
}

void DeadMicrophones::measure_slices(Address samples, int length, int count) {
  if (needs_copy())
    kernels_->compute().copy(samples_, samples, sizeof(float) * count_ * length * count);
  kernels_->run("measure_swings", kTile, count * pitch_ / kTile,
                {needs_copy() ? samples_ : samples}, {rows_},
                SwingParameters{static_cast<int>(count_), pitch_, length, count});
  const int floats = kSwingRows * pitch_;
  const std::vector<float> rows = kernels_->compute().fetch<float>(rows_, floats * count);
  for (auto first = rows.begin(); first != rows.end(); first += floats, measured_ += length) {
    Slice& slice =
        waiting_.emplace_back(Slice{measured_, measured_ + length, {first, first + floats}});
    for (size_t m = 0; m < count_; ++m) {
      const float swing = slice.rows[pitch_ + m] - slice.rows[m];
      slice.lowest = std::min(slice.lowest, slice.rows[m]);
      slice.highest = std::max(slice.highest, slice.rows[pitch_ + m]);
      slice.min_swing = std::min(slice.min_swing, swing);
      slice.energy += double{swing} * swing;
    }
  }
}

void DeadMicrophones::judge_until(int64_t end) {
  while (!waiting_.empty() && next_end() <= end) {
    recent_.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
    while (recent_.front().end <= recent_.back().end - span_) recent_.pop_front();
    energy_ += recent_.back().energy;
    if (!are_plainly_working()) judge_latest();
  }
}

// The usual case, which needs no ranking: the least swing passes a bar above any that could be set.
bool DeadMicrophones::are_plainly_working() const {
  if (has_suspects_ || recent_.back().end < span_) return false;
  float lowest = HUGE_VALF;
  float highest = -HUGE_VALF;
  for (const Slice& slice : recent_) {
    lowest = std::min(lowest, slice.lowest);
    highest = std::max(highest, slice.highest);
  }
  return recent_.back().min_swing >= kShareOfMedian * (highest - lowest);
}

void DeadMicrophones::find_extremes(int64_t from, int64_t to, Extremes& extremes) const {
  extremes.lowest.assign(count_, HUGE_VALF);
  extremes.highest.assign(count_, -HUGE_VALF);
  extremes.min_step.assign(count_, HUGE_VALF);
  for (const Slice& slice : recent_) {
    if (slice.start < from || slice.end > to) continue;
    for (size_t m = 0; m < count_; ++m) {
      extremes.lowest[m] = std::min(extremes.lowest[m], slice.rows[m]);
      extremes.highest[m] = std::max(extremes.highest[m], slice.rows[pitch_ + m]);
      extremes.min_step[m] = std::min(extremes.min_step[m], slice.rows[2 * pitch_ + m]);
    }
  }
}

void DeadMicrophones::judge_latest() {
  const int64_t start = recent_.front().start;
  const int64_t end = recent_.back().end;
  find_extremes(start, end, own_);
  // Only sound that has had the time to reach every microphone tells against one.
  const bool is_opening = end < span_;
  const bool has_crossed = end - crossing_ >= kFirstSlice;
  find_extremes(is_opening ? 0 : start + crossing_, has_crossed ? end - crossing_ : kFirstSlice,
                heard_);
  swings_.clear();
  for (size_t m = 0; m < count_; ++m) {
    // Nor does the flicker of a last bit, which a working neighbour may lack.
    const float swing = heard_.swing(m);
    if (swing >= 4 * heard_.min_step[m] && std::isfinite(swing)) swings_.push_back(swing);
  }
  const auto ranked = [&](size_t rank) {
    const auto place = swings_.begin() + static_cast<ptrdiff_t>(rank);
    std::ranges::nth_element(swings_, place, std::greater());
    return *place;
  };
  const bool has_sound = has_crossed ? !swings_.empty() : 2 * swings_.size() > count_;
  const float median = has_sound ? ranked(median_rank(swings_.size())) : 0;
  const float quartile = has_sound ? ranked((swings_.size() + 1) / 4) : 0;

  has_suspects_ = false;
  for (size_t m = 0; m < count_; ++m) {
    const float bar = std::max(faint_shares_[m] * median, kShareOfQuartile * quartile);
    const float swing = own_.swing(m);
    if (is_opening) {
      // So short a segment of a slow wave hardly swings at its crest, but is far from zero there.
      const bool is_faint = has_crossed && 2 * std::max(own_.highest[m], -own_.lowest[m]) < bar;
      is_dead_[m] = has_sound && (swing == 0 || is_faint);
    } else {
      follow(m, swing < bar, swing, median);
    }
    if (is_dead_[m]) missed_energy_[m] += recent_.back().energy;
    has_suspects_ = has_suspects_ || is_dead_[m] || health_[m].dead_since;
  }
  name_dead(std::llround(rate_) - span_);
}

void DeadMicrophones::follow(size_t m, bool is_faint, float swing, float usual) {
  Health& health = health_[m];
  const int64_t end = recent_.back().end;
  if (is_faint) {
    health.held_until = end + hold_;
    health.floor = swing;
    if (!health.dead_since) health.dead_since = recent_.front().start;
  } else if (swing > 4 * health.floor) {
    health.held_until = 0;
    if (health.dead_since && swing > usual / 4) {
      if (report_.notices != nullptr && !std::exchange(health.is_return_told, true)) {
        report_.notices->warn(fmt::format("channel {}, counted from 0, drops out from {} to {}",
                                          report_.channels[m], time_text(*health.dead_since),
                                          time_text(end)));
      }
      health.dead_since.reset();
    }
  }
  is_dead_[m] = end < health.held_until;
}

std::vector<bool> DeadMicrophones::take_tally() {
  // A microphone that misses less takes at most half a decibel from a level.
  constexpr double kMaxMissed = 0.1;
  std::vector<bool> dead = is_dead_;
  for (size_t m = 0; energy_ > 0 && m < count_; ++m)
    dead[m] = missed_energy_[m] > kMaxMissed * energy_;
  energy_ = 0;
  missed_energy_.assign(count_, 0);
  return dead;
}

void DeadMicrophones::name_dead(int64_t min_samples) {
  if (report_.notices == nullptr) return;
  std::map<int64_t, std::vector<int>> by_start;
  for (size_t m = 0; m < count_; ++m) {
    Health& health = health_[m];
    const int64_t since = health.dead_since.value_or(0);
    if (!is_dead_[m] || health.is_named || recent_.back().end - since < min_samples) continue;
    health.is_named = true;
    by_start[since].push_back(report_.channels[m]);
  }
  for (const auto& [since, channels] : by_start) {
    report_.notices->warn(
        fmt::format("leaving out these channels, counted from 0, which are dead{}: {}",
                    report_.first_sample + since == 0 ? "" : " from " + time_text(since),
                    fmt::join(channels, ", ")));
  }
}

void DeadMicrophones::tell_too_few(int working, int64_t start) {
  if (report_.notices == nullptr || std::exchange(has_told_too_few_, true)) return;
  report_.notices->damage(
      fmt::format("from {}, only {} of {} microphones work, which is too few; nothing is found "
                  "while that lasts",
                  time_text(start), working, count_));
}

std::string DeadMicrophones::time_text(int64_t sample) const {
  return clock_text(
      Time(std::llround(static_cast<double>(report_.first_sample + sample) / rate_ * 1e9)));
}

}  // namespace headrace::beam
