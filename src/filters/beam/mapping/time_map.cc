#include "filters/beam/mapping/time_map.h"

#include <cmath>

namespace headrace::beam {
namespace {

int segment_length(int samples) { return round_up<int>(tiles_for(samples), kTimesInLaunch); }

}  // namespace

std::vector<LinearTap> TimeMap::make_taps() const {
  const Microphones& array = survey().microphones;
  const int max_lead = std::min(1 << 17, (1 << 21) / microphones());
  std::vector<LinearTap> taps;
  for (int point = 0; point < points(); ++point) {
    // Acoular counts time at the source. Whole samples more or less leave its weights as they are.
    const double flight = target(point).is_far
                              ? 0
                              : target(point).place.length() / array.speed_of_sound * survey().rate;
    for (const Arrival& weight : array.weights_for(target(point), steering_)) {
      const double lead = weight.seconds * survey().rate + flight - std::round(flight);
      require_near_origin(lead, max_lead, survey().rate);
      const double first = std::floor(lead);
      taps.push_back({static_cast<int>(first), static_cast<float>(weight.gain * (first + 1 - lead)),
                      static_cast<float>(weight.gain * (lead - first))});
    }
  }
  return taps;
}

std::vector<LinearTap> TimeMap::placed(std::vector<LinearTap> taps) const {
  for (size_t i = 0; i < taps.size(); ++i)
    taps[i].offset =
        (static_cast<int>(i % microphones()) * times_ + before_ + taps[i].offset) * kTile;
  return taps;
}

WindowedMap::Cutting TimeMap::set_up() {
  Cutting cutting{
      .max_blocks = static_cast<int>(std::min<int64_t>(8192, survey().window.value_or(INT64_MAX)))};
  std::vector<LinearTap> taps = make_taps();
  for (const LinearTap& tap : taps) {
    cutting.before = std::max(cutting.before, -tap.offset);
    cutting.after = std::max(cutting.after, tap.offset + 1);
  }
  before_ = cutting.before;
  reach_ = cutting.before + cutting.after;
  // An odd count keeps the microphones' rows from sharing cache sets.
  times_ = (segment_length(cutting.max_blocks) + reach_) | 1;
  taps_ = kernels().compute().store(placed(std::move(taps)));
  segments_ = kernels().allocate_floats(size_t{kTile} * times_ * microphones());
  for (Address* powers : {&powers_by_point_, &powers_by_segment_})
    *powers = kernels().allocate_floats(size_t{kTile} * points());
  for (Address* row : {&sums_, &excess_, &means_}) *row = kernels().allocate_zeros(points());
  return cutting;
}

void TimeMap::add(Address samples, int blocks, int64_t earlier) {
  if (leave_out_dead()) {
    std::vector<LinearTap> taps = make_taps();
    if (!has_working(2)) {
      for (LinearTap& tap : taps) tap.early = tap.late = 0;
    }
    kernels().compute().replace(taps_, placed(std::move(taps)));
  }
  const int length = segment_length(blocks);
  kernels().run("cut_segments", kTile, times_, {samples}, {segments_},
                SegmentParameters{microphones(), blocks + reach_, length, times_});
  // All points take the same few times in a launch, which keeps those in the cache.
  for (int time = 0; time < length; time += kTimesInLaunch) {
    kernels().run("add_beam_power", kTile, points(), {segments_, taps_}, {powers_by_point_},
                  BeamPowerParameters{microphones(), points(), blocks, length, time,
                                      removes_diagonal_ ? 1 : 0});
  }
  kernels().run("transpose", points(), kTile, {powers_by_point_}, {powers_by_segment_},
                TransposeParameters{points(), kTile, kTile, points()});
  kernels().run("add_segments", kTile, points() / kTile, {powers_by_segment_},
                {sums_, excess_, means_},
                SegmentSumParameters{points(), earlier > 0 ? 1.0F : 0.0F,
                                     1 / static_cast<float>(earlier + blocks)});
}

}  // namespace headrace::beam
