#include "filters/dejitter/frame_lags.h"

#include <algorithm>

namespace headrace::dejitter {
namespace {

Lags lags_of(std::span<const Match> matches) {
  constexpr float kWeightOne = 16;
  Lags lags{Rows(matches.size()), Rows(matches.size())};
  for (size_t y = 0; y < matches.size(); ++y) {
    lags.lag[y] = static_cast<float>(matches[y].lag) / static_cast<float>(kLagOne);
    lags.weight[y] = static_cast<float>(matches[y].weight) / kWeightOne;
  }
  return lags;
}

// The lags of some of the rows that matched.
Rows some_of(const Lags& lags) {
  constexpr size_t kEnough = 96;
  Rows some;
  for (size_t y = 0; y < lags.lag.size(); y += lags.lag.size() / kEnough | 1) {
    if (lags.weight[y] > 3) some.push_back(lags.lag[y]);
  }
  return some;
}

Movement movement_of(const Lags& lags) {
  const size_t height = lags.lag.size();
  // Lines that followed something moving lie far from the rest.
  Rows some = some_of(lags);
  const float centre = median(some);
  const float far = 22 * spread_about(some, centre);
  Movement movement{.fine = lags};
  Rows weights(height);
  for (size_t y = 0; y < height; ++y) {
    const float trust = 1 / (1 + square(square(lags.lag[y] - centre) / far));
    // Jitter does not average out among lines unless they count about equally.
    weights[y] = trust * lags.weight[y] / (1 + 0.1F * lags.weight[y]);
    movement.fine.weight[y] *= trust;
  }
  Lags& slow = movement.slow;
  slow = {local_means(lags.lag, weights), local_sums(movement.fine.weight)};
  for (size_t y = 0; y < height; ++y) movement.fine.lag[y] -= slow.lag[y];
  movement.spread = spread_about(some_of(slow), centre);
  for (size_t field = 0; field < 2; ++field) {
    float sum = 0;
    float total = 1e-6F;
    for (size_t y = field; y < height; y += 2) {
      const float weight = weights[y] / (1 + square(slow.lag[y] - centre) / (2 * movement.spread));
      sum += weight * lags.lag[y];
      total += weight;
    }
    movement.whole.lag[field] = sum / total;
    movement.whole.weight[field] = total;
    for (size_t y = field; y < height; y += 2) slow.lag[y] -= sum / total;
  }
  return movement;
}

// What a weight is divided by: a constant, and so much for the misfits of the rows nearby and of
// its own. These, like the other factors here, were fitted to clips with known jitter.
struct Doubt {
  float always;
  float nearby;
  float own;
};

// The weighted mean of two, trusted less where they differ by more than their weights allow.
Lags mean_of(const Lags& left, const Lags& right, Doubt doubt) {
  const size_t height = left.lag.size();
  Lags both = left;
  Rows misfits(height);
  Rows counts(height);
  for (size_t y = 0; y < height; ++y) {
    const float a = left.weight[y];
    const float b = right.weight[y];
    both.weight[y] = a + b;
    both.lag[y] = (a * left.lag[y] + b * right.lag[y]) / (a + b + 1e-6F);
    misfits[y] = square(left.lag[y] - right.lag[y]) * a * b / (a + b + 1e-6F);
    counts[y] = a * b / (a * b + 1e-6F);
  }
  const Rows usual = local_means(misfits, counts);
  for (size_t y = 0; y < height; ++y)
    both.weight[y] /= doubt.always + doubt.nearby * usual[y] + doubt.own * misfits[y];
  return both;
}

// Lines are measured less well where they move.
Movement discounted(Movement half, float spread) {
  const float whole = square(half.whole.lag[0]);
  for (size_t y = 0; y < half.fine.lag.size(); ++y) {
    const float motion = std::max(square(half.slow.lag[y]) - 8 * spread, 0.F);
    half.fine.weight[y] /= 1 + half.fine.weight[y] * (0.02F * motion + 0.001F * whole + 0.001F);
    half.slow.weight[y] /= 1 + half.slow.weight[y] * (0.5F * motion + 0.0025F * whole + 0.001F);
  }
  for (size_t field = 0; field < 2; ++field)
    half.whole.weight[field] /=
        1 + half.whole.weight[field] * (0.0005F * half.spread + 0.02F * whole);
  return half;
}

}  // namespace

FrameLags::FrameLags(std::span<const Match> matches, int height) {
  for (int track = 0; track < kTracks; ++track)
    tracks.at(track) = lags_of(matches.subspan(track * height, height));
  halves = {movement_of(tracks[kFrameBefore]), movement_of(tracks[kFrameBefore + 1])};
}

Movement joined(const std::array<Movement, 2>& halves) {
  const float spread = std::min(halves[0].spread, halves[1].spread);
  const Movement left = discounted(halves[0], spread);
  const Movement right = discounted(halves[1], spread);
  return {mean_of(left.whole, right.whole, {1, 0, 0.1F}),
          mean_of(left.slow, right.slow, {0.5F, 0.3F, 0.7F}),
          mean_of(left.fine, right.fine, {5, 2.5F, 0.2F}), spread};
}

}  // namespace headrace::dejitter
