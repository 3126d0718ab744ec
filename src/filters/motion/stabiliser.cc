#include "filters/motion/stabiliser.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "base/box.h"

namespace headrace::motion {
namespace {

constexpr int kFramesBetweenKeys = 16;
constexpr int kMaxCellRows = 400;
// Offsets are in 256ths of a pixel, or of a cell.
constexpr int kWhole = 256;
// The model copes with less shake by itself. With more than the second, a doubtful fit is better
// than none.
constexpr int kLeastShake = kWhole;
constexpr int kHeavyShake = 2 * kWhole;
// The kernel's reads stay inside a picture's padding.
constexpr int kFurthestOffset = 96 * kWhole;
// About 3.5 degrees.
constexpr int kMaxRoll = 4096;
// In each frame. The model follows so slow a drift, and a camera that was knocked comes to rest.
constexpr int kRecentring = 2;
constexpr int kCalming = 4;

// One patch's offset along one axis, which is the shift plus the roll times the lever.
struct PatchVote {
  int patch = 0;
  int lever = 0;
  int offset = 0;

  int shift_with(int roll) const { return offset - roll * lever / kWhole; }
};
using PatchVotes = std::array<std::vector<PatchVote>, 2>;

// The costs make a V, whose point lies between the cells.
int offset_along(const Match& match, int axis) {
  const int before = match.costs[axis == 0 ? kCostLeft : kCostAbove];
  const int after = match.costs[axis == 0 ? kCostRight : kCostBelow];
  return (axis == 0 ? match.x : match.y) * kWhole +
         kWhole / 2 * (before - after) / (std::max(before, after) - match.costs[kCostHere]);
}

int median_of(std::span<int> values) {
  if (values.empty()) return 0;
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

int median_shift(const std::vector<PatchVote>& votes, int roll) {
  std::array<int, kMaxPatches> shifts{};
  for (size_t i = 0; i < votes.size(); ++i) shifts[i] = votes[i].shift_with(roll);
  return median_of(std::span(shifts).first(votes.size()));
}

// The median slope between patches that are far apart.
int median_roll(PatchVotes& votes) {
  std::array<int, kMaxPatches> slopes{};
  size_t count = 0;
  for (std::vector<PatchVote>& axis : votes) {
    std::ranges::sort(axis, {},
                      [](const PatchVote& one) { return std::pair(one.lever, one.patch); });
    const size_t half = (axis.size() + 1) / 2;
    for (size_t i = half; i < axis.size(); ++i) {
      const int span = axis[i].lever - axis[i - half].lever;
      if (span > 0) slopes[count++] = (axis[i].offset - axis[i - half].offset) * kWhole / span;
    }
  }
  return std::clamp(median_of(std::span(slopes).first(count)), -kMaxRoll, kMaxRoll);
}

int towards_zero(int value, int step) { return -std::clamp(value, -step, step); }

}  // namespace

Stabiliser::Stabiliser(const Intake& intake, Compute& compute)
    : layout_(intake.layout), downscale_(intake.downscale) {
  const int scale = std::min<int>(divide_up(std::min(intake.width, intake.height), kMaxCellRows),
                                  kLargestPatchScale);
  const int columns = intake.width / scale;
  const int rows = intake.height / scale;
  const int across = std::min<int>((columns - 2 * kPatchInset) / kPatchWidth, kPatchesAcross);
  const int down = std::min<int>((rows - 2 * kPatchInset) / kPatchHeight, kPatchesDown);
  if (across < 3 || down < 2) return;
  patches_ = {intake.width, intake.extra_bits, 0, scale, columns, rows, across, down};
  keys_ = compute.allocate(size_t{kMaxPatches} * kPatchWidth * kPatchHeight);
}

void Stabiliser::reset() {
  measured_ = followed_ = 0;
  key_ = latest_ = {};
  amplitude_ = {};
  is_key_lost_ = false;
}

// All the frames up to the next key frame share their launches.
void Stabiliser::measure(const Arrivals& pictures, Address results, const KernelSet& kernels) {
  const int items = patches_.across * patches_.down * kTileItems;
  patches_.picture_stride = static_cast<int>(pictures.stride);
  for (int first = 0; first < pictures.count;) {
    const auto before_key =
        static_cast<int>(round_up<int64_t>(measured_, kFramesBetweenKeys) - measured_);
    const int frames = std::min(before_key + 1, pictures.count - first);
    if (measured_ > 0) {
      for (const char* name : {"probe_patches", "search_patches"}) {
        kernels.run(name, items, frames, {pictures[first], keys_},
                    {results + first * sizeof(Matches)}, patches_);
      }
    }
    if (frames > before_key)
      kernels.run("keep_patches", items, 1, {pictures[first + before_key]}, {keys_}, patches_);
    first += frames;
    measured_ += frames;
  }
}

std::optional<Warp> Stabiliser::fit(const Matches& matches) const {
  const int patches = patches_.across * patches_.down;
  PatchVotes votes;
  for (int axis = 0; axis < 2; ++axis) {
    votes[axis].reserve(patches);
    for (int patch = 0; patch < patches; ++patch) {
      const Match& match =
          matches.found[patch].detail > 0 ? matches.found[patch] : matches.probed[patch];
      if (!is_firm(match, axis)) continue;
      const int lever = axis == 0
                            ? (patches_.rows - kPatchHeight) / 2 - patch_top(patches_, patch)
                            : patch_left(patches_, patch) - (patches_.columns - kPatchWidth) / 2;
      votes[axis].push_back({patch, lever, offset_along(match, axis)});
    }
  }
  const bool is_heavy = std::max(amplitude_.x, amplitude_.y) > kHeavyShake;
  std::array<int64_t, 2> quorum{};
  for (int axis = 0; axis < 2; ++axis)
    quorum[axis] = is_heavy ? std::max<int64_t>(patches / 8, 2)
                            : std::max<int64_t>({patches / 4, 2, std::ssize(votes[axis]) * 3 / 5});
  int roll = 0;
  std::array<int, 2> shift{};
  for (const int tolerance : {3 * kWhole, kWhole / 2}) {
    roll = median_roll(votes);
    for (int axis = 0; axis < 2; ++axis) {
      shift[axis] = median_shift(votes[axis], roll);
      std::erase_if(votes[axis], [&](const PatchVote& vote) {
        return std::abs(vote.shift_with(roll) - shift[axis]) > tolerance;
      });
    }
  }
  // An object may move many patches alike, but not all over the picture.
  Box agreed;
  for (int axis = 0; axis < 2; ++axis) {
    if (std::ssize(votes[axis]) < quorum[axis]) return std::nullopt;
    for (const PatchVote& vote : votes[axis])
      agreed =
          enclosing(agreed, {vote.patch % patches_.across, vote.patch / patches_.across, 1, 1});
  }
  if (3 * agreed.width < 2 * patches_.across || 2 * agreed.height < patches_.down)
    return std::nullopt;
  return Warp{shift[0] * patches_.scale / downscale_, shift[1] * patches_.scale / downscale_, roll};
}

Offset Stabiliser::furthest_offset(const Warp& warp) const {
  return {std::abs(warp.x) + std::abs(warp.roll) * (layout_.height / 2 + kBandRows) / kWhole,
          std::abs(warp.y) + std::abs(warp.roll) * (layout_.width / 2 + kTile) / kWhole};
}

Stabiliser::Finding Stabiliser::follow(std::span<const std::byte> measurements) {
  Matches matches{};
  std::memcpy(&matches, measurements.data(), sizeof matches);
  const std::optional<Warp> moved = fit(matches);
  Finding finding;
  if (moved) {
    latest_ = {key_.x + moved->x, key_.y + moved->y, key_.roll + moved->roll};
    finding.has_slipped = std::exchange(is_key_lost_, false);
  }
  const int roll_step = std::max(2 * kRecentring * kWhole / layout_.width, 1);
  const Warp drift{towards_zero(latest_.x, kRecentring), towards_zero(latest_.y, kRecentring),
                   towards_zero(latest_.roll, roll_step)};
  for (Warp* warp : {&key_, &latest_})
    *warp = {warp->x + drift.x, warp->y + drift.y, warp->roll + drift.roll};

  const int least_shake = std::max(kLeastShake, kWhole / 3 * patches_.scale / downscale_);
  Offset furthest = furthest_offset(latest_);
  if (std::max(furthest.x, furthest.y) > kFurthestOffset) {
    key_ = {key_.x - latest_.x, key_.y - latest_.y, key_.roll - latest_.roll};
    latest_ = {};
    furthest = amplitude_ = {};
    finding.has_slipped = true;
  }
  // Small errors must not add up from one key frame to the next while the camera is still.
  if (std::max({furthest.x, furthest.y, amplitude_.x, amplitude_.y}) < least_shake) {
    key_ = latest_ = {};
    furthest = {};
  }
  amplitude_ = {std::max(furthest.x, amplitude_.x - kCalming),
                std::max(furthest.y, amplitude_.y - kCalming)};
  const int amplitude = std::max(amplitude_.x, amplitude_.y);
  if (followed_++ % kFramesBetweenKeys == 0) {
    key_ = latest_;
    if (!moved && amplitude > kHeavyShake) is_key_lost_ = true;
  }
  if (amplitude < least_shake) return finding;
  // Interpolation reaches a pixel further.
  finding.warp = {latest_.x, latest_.y, latest_.roll, divide_up(amplitude_.x, kWhole) + 1,
                  divide_up(amplitude_.y, kWhole) + 1};
  return finding;
}

}  // namespace headrace::motion
