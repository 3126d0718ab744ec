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

Movement movement_of(const Lags& lags) {
  const size_t height = lags.lag.size();
  // Jitter does not average out among lines unless they count about equally.
  Rows weights(height);
  for (size_t y = 0; y < height; ++y) weights[y] = lags.weight[y] / (1 + 0.013F * lags.weight[y]);
  Movement movement{.slow = {local_means(lags.lag, weights), local_sums(lags.weight)},
                    .fine = lags};
  for (size_t y = 0; y < height; ++y) movement.fine.lag[y] -= movement.slow.lag[y];
  for (size_t field = 0; field < 2; ++field) {
    float sum = 0;
    float total = 1e-6F;
    for (size_t y = field; y < height; y += 2) {
      sum += lags.weight[y] * movement.slow.lag[y];
      total += lags.weight[y];
    }
    movement.whole.lag[field] = sum / total;
    movement.whole.weight[field] = total;
    for (size_t y = field; y < height; y += 2) movement.slow.lag[y] -= sum / total;
  }
  return movement;
}

}  // namespace

FrameLags::FrameLags(std::span<const Match> matches, int height) {
  for (int track = 0; track < kTracks; ++track)
    tracks.at(track) = lags_of(matches.subspan(track * height, height));
  halves = {movement_of(tracks[kFrameBefore]), movement_of(tracks[kFrameBefore + 1])};
}

Movement joined(const std::array<Movement, 2>& halves) {
  const auto& [left, right] = halves;
  const size_t height = left.fine.lag.size();
  Movement both = left;
  Rows misfits(height);
  Rows counts(height);
  for (size_t y = 0; y < height; ++y) {
    const float a = left.fine.weight[y];
    const float b = right.fine.weight[y];
    both.fine.weight[y] = a + b;
    both.fine.lag[y] = (a * left.fine.lag[y] + b * right.fine.lag[y]) / (a + b + 1e-6F);
    misfits[y] = square(left.fine.lag[y] - right.fine.lag[y]) * a * b / (a + b + 1e-6F);
    counts[y] = a * b / (a * b + 1e-6F);
  }
  const Rows usual = local_means(misfits, counts);
  for (size_t y = 0; y < height; ++y) {
    both.fine.weight[y] /= 7.8F + 2.0F * usual[y] + 0.2F * misfits[y];
    const float a = left.slow.weight[y];
    const float b = right.slow.weight[y];
    both.slow.lag[y] = (a * left.slow.lag[y] + b * right.slow.lag[y]) / (a + b + 1e-6F);
    const float misfit = square(left.slow.lag[y] - right.slow.lag[y]) * a * b / (a + b + 1e-6F);
    both.slow.weight[y] = (a + b) / (16.0F + 0.5F * usual[y] + 0.32F * misfit);
  }
  for (size_t field = 0; field < 2; ++field) {
    const float a = left.whole.weight[field];
    const float b = right.whole.weight[field];
    both.whole.lag[field] = (a * left.whole.lag[field] + b * right.whole.lag[field]) / (a + b);
    both.whole.weight[field] = (a + b) / 4;
  }
  return both;
}

}  // namespace headrace::dejitter
