#include "filters/beam/following/votes.h"

#include <algorithm>
#include <utility>

namespace headrace::beam {
namespace {

// The noise floor is the mean of so many blocks at first.
constexpr int kSettlingBlocks = 8;
// The floor is a minimum, and noise often passes twice that.
constexpr float kAboveFloor = 6;
constexpr double kEchoSeconds = 0.045;
// A room puts a vote off by so much, and its phases by so many radians.
constexpr double kWayError = 0.06;
constexpr double kPhaseError = 0.09;
// Lower bins, whose phases differ by less, have less weight.
constexpr double kFullSpread = 0.4;

// Reverberation comes from all sides at once, so its ways crowd round zero. This is their density,
// with a floor, over an even one.
float diffuse_crowding(const Vote& vote) {
  const float width = 1.0F / 6 + vote.variance;
  const float spread = width + static_cast<float>(vote.way.dot(vote.way));
  return 0.3F + width / (spread * spread);
}

}  // namespace

float Vote::backing(Point source) const {
  const Point offset = source - way;
  const float root = 1 / (1 + static_cast<float>(offset.dot(offset)) / (6 * variance));
  return root * root * root;
}

Voters::Voters(const Kernels& kernels, const Subarray& whole, int channels, int max_blocks)
    : kernels_(kernels),
      array_(whole),
      parameters_{.channels = channels},
      echo_keep_(static_cast<float>(std::exp(-whole.hop_seconds() / kEchoSeconds))),
      blocks_in_second_(std::llround(std::ceil(1 / whole.hop_seconds()))) {
  // Aliased votes are worth little, but a sparse array has few others.
  const double aliasing = whole.aliasing_hertz();
  const double highest =
      std::min(std::clamp(aliasing, 2000.0, 5000.0), 0.9 * whole.hertz_of(whole.block() / 2));
  for (int bin = 1; whole.hertz_of(bin) < highest; ++bin) {
    const double hertz = whole.hertz_of(bin);
    const double spread = whole.phase_spread(hertz);
    if (hertz < std::min(200.0, highest / 4)) continue;
    const double variance = std::pow(kWayError, 2) + std::pow(kPhaseError / spread, 2);
    const double chance = whole.dimensions() == 1 ? 1.4 * std::sqrt(variance)
                                                  : (whole.dimensions() == 2 ? 3 : 1) * variance;
    const double weight = std::min(1.0, std::pow(spread / kFullSpread, 2));
    voters_.push_back({.bin = bin,
                       .usual = {.aliased_hertz = hertz > aliasing ? hertz : 0,
                                 .variance = static_cast<float>(variance),
                                 .chance = static_cast<float>(chance),
                                 .weight = static_cast<float>(weight)},
                       .misfit = static_cast<float>(std::min(0.4, 0.03 + 0.05 * spread * spread))});
  }
  parameters_.tiles = tiles_for(voters_.empty() ? 1 : voters_.back().bin + 1);
  std::vector<float> directions;
  for (const Point& way : whole.ways(std::clamp(0.9 / whole.phase_spread(highest), 0.1, 0.5))) {
    for (const double part : {way.x, way.y, way.z}) directions.push_back(static_cast<float>(part));
  }
  parameters_.directions = static_cast<int>(directions.size() / 3);
  directions_ = kernels.compute().store(std::move(directions));
  bearings_ =
      kernels.allocate_floats(size_t{kBearingRows} * kTile * parameters_.tiles * max_blocks);
}

void Voters::reset() {
  blocks_ = 0;
  for (Voter& voter : voters_) voter.last = voter.echo = voter.mean = 0;
}

// From 0 to 1: the share of the power that is neither noise nor the echo of the blocks before.
float Voters::onset_in(Voter& voter, float power) const {
  const bool is_settling = blocks_ < kSettlingBlocks;
  power += 1e-24F;
  voter.mean += (power - voter.mean) * (is_settling ? 1 / static_cast<float>(blocks_ + 1) : 0.15F);
  if (blocks_ % blocks_in_second_ == 0) voter.old_floor = std::exchange(voter.floor, voter.mean);
  if (is_settling) voter.floor = voter.old_floor = voter.mean;
  voter.floor = std::min(voter.floor, voter.mean);
  const float noise = kAboveFloor * std::min(voter.floor, voter.old_floor);
  const float fresh = std::max(0.0F, 1 - voter.echo / power) * std::max(0.0F, 1 - noise / power);
  // The last block overlaps this one, and so is no echo yet.
  voter.echo = std::max(voter.echo * echo_keep_, 0.8F * std::exchange(voter.last, power));
  return fresh;
}

std::vector<Votes> Voters::poll(Address spectra, int signal_pitch, int blocks, Address layout,
                                bool wants_steady) {
  parameters_.signal_pitch = signal_pitch;
  parameters_.blocks = blocks;
  const int rows = parameters_.tiles * blocks;
  kernels_.run("find_bearings", kTile, rows, {spectra, layout, directions_}, {bearings_},
               parameters_);
  const auto bearings =
      kernels_.compute().fetch<float>(bearings_, size_t{kBearingRows} * kTile * rows);
  std::vector<Votes> all(blocks);
  for (int block = 0; block < blocks; ++block, ++blocks_) {
    all[block].reserve(voters_.size());
    for (Voter& voter : voters_) {
      const auto read = [&](int row) {
        const int tile = voter.bin / kTile * blocks + block;
        return bearings[(tile * kBearingRows + row) * kTile + voter.bin % kTile];
      };
      const float onset = onset_in(voter, read(kBearingPower));
      const float misfit = (1 - read(kBearingFit)) / voter.misfit;
      if ((onset == 0 && !wants_steady) || !(misfit < 2.4F)) continue;
      Vote vote = voter.usual;
      const Point way{read(kBearingX), read(kBearingY), read(kBearingZ)};
      // No wave has such phases.
      if (const Point off = way - array_.nearest_way(way); off.dot(off) > 4 * vote.variance)
        continue;
      vote.way = way;
      vote.power = read(kBearingPower);
      if (array_.dimensions() < 3) vote.chance *= diffuse_crowding(vote);
      vote.chance /= 1 + vote.chance;
      vote.weight /= 1 + misfit * misfit;
      vote.onset = onset * vote.weight;
      all[block].push_back(vote);
    }
  }
  return all;
}

}  // namespace headrace::beam
