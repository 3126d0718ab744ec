// A line's shift is found in three steps. Where the picture holds still or moves evenly, the line's
// mean place in the frames round it is its true one. The lines above and below then take out what
// is left of the quick part, and black borders what is left of the slow part.

#include "filters/dejitter/solver.h"

#include <algorithm>

namespace headrace::dejitter {
namespace {

struct Estimate {
  Rows shift;
  Rows variance;
};

// From a frame to the next: how far each line moved, less what is taken for real motion.
struct Link {
  Rows lag;
  Rows variance;
};

// Kalman filters run to the frame from both ends. Link i leads to frame i, and link 0 is not used.
template <class LinkAt>
Estimate follow_in_time(int frames, int index, const Rows& prior, const LinkAt& link_at) {
  const size_t height = prior.size();
  Link link{Rows(height), Rows(height)};
  Rows sums(height);
  Rows precision(height);
  for (size_t y = 0; y < height; ++y) precision[y] = 1 / prior[y];
  for (const int step : {1, -1}) {
    const int end = step > 0 ? 0 : frames - 1;
    if (end == index) continue;
    Rows shift(height);
    Rows variance = prior;
    for (int frame = end + step;; frame += step) {
      link_at(step > 0 ? frame : frame + 1, link);
      for (size_t y = 0; y < height; ++y) {
        shift[y] += static_cast<float>(step) * link.lag[y];
        variance[y] += link.variance[y];
      }
      if (frame == index) break;
      for (size_t y = 0; y < height; ++y) {
        const float gain = prior[y] / (prior[y] + variance[y]);
        shift[y] *= gain;
        variance[y] *= gain;
      }
    }
    for (size_t y = 0; y < height; ++y) {
      sums[y] += shift[y] / variance[y];
      precision[y] += 1 / variance[y];
    }
  }
  for (size_t y = 0; y < height; ++y) {
    precision[y] = 1 / precision[y];
    sums[y] *= precision[y];
  }
  return {sums, precision};
}

Estimate follow_fine(const std::deque<Movement>& movements, int index, const Jitter& jitter) {
  const size_t height = movements[index].fine.lag.size();
  const float usual = 16.F * jitter.fine;
  const float floor = 0.016F, motion = 0.016F;
  Rows speed(height);
  Rows total(height, 10.F);
  for (int frame = 1; frame < std::ssize(movements); ++frame) {
    const Lags& fine = movements[frame].fine;
    const float k = 1.F * jitter.fine;
    for (size_t y = 0; y < height; ++y) {
      const float weight = fine.weight[y] * k / (1 + fine.weight[y] * k);
      speed[y] += weight * fine.lag[y];
      total[y] += weight;
    }
  }
  for (size_t y = 0; y < height; ++y) speed[y] /= total[y];
  const float persist = 0.1F;
  return follow_in_time(
      std::ssize(movements), index, Rows(height, jitter.fine), [&](int frame, Link& link) {
        const Lags& fine = movements[frame].fine;
        const Lags& slow = movements[frame].slow;
        for (size_t y = 0; y < height; ++y) {
          link.lag[y] = fine.lag[y] - speed[y];
          link.variance[y] = 1 / (fine.weight[y] + 1e-3F) + persist * square(speed[y]) + floor +
                             motion * square(slow.lag[y]) +
                             std::max(square(fine.lag[y]) - usual, 0.F);
        }
      });
}

// Slow jitter looks like motion, which is taken to be even, give or take whatever the lags vary by
// beyond the jitter's own share.
template <class LagsAt>
Estimate follow_slow(int frames, int index, float jitter, const LagsAt& lags_at) {
  const size_t height = lags_at(index).lag.size();
  Rows speed(height);
  Rows power(height);
  Rows reversal(height);
  Rows total(height, 1e-6F);
  const int reach = 8;
  for (int frame = std::max(index - reach + 1, 1); frame < std::min(frames, index + reach + 1);
       ++frame) {
    const Lags& lags = lags_at(frame);
    const Rows& before = lags_at(frame - 1).lag;
    for (size_t y = 0; y < height; ++y) {
      const float weight = lags.weight[y] / (1 + jitter * lags.weight[y]);
      speed[y] += weight * lags.lag[y];
      power[y] += weight * square(lags.lag[y]);
      reversal[y] -= weight * lags.lag[y] * before[y];
      total[y] += weight;
    }
  }
  Rows prior(height);
  Rows wander(height);
  for (size_t y = 0; y < height; ++y) {
    speed[y] /= total[y];
    const float variance = power[y] / total[y] - square(speed[y]);
    // Some lines jitter more than others, as at the top of a tape's picture.
    prior[y] = reversal[y] > 0.35F * power[y] ? std::max(jitter, variance / 2) : jitter;
    wander[y] = 0.2F * std::max(variance - 3.F * prior[y], 0.F) + 0.16F * square(speed[y]) +
                0.31F * std::max(-reversal[y] / total[y] - square(speed[y]) + 0.5F * variance, 0.F);
    speed[y] *= square(speed[y]) / (square(speed[y]) + 0.1F * prior[y]);
  }
  const float usual = 75.0F;
  return follow_in_time(frames, index, prior, [&](int frame, Link& link) {
    const Lags& lags = lags_at(frame);
    for (size_t y = 0; y < height; ++y) {
      link.lag[y] = lags.lag[y] - speed[y];
      link.variance[y] = 1 / (lags.weight[y] + 1e-3F) + wander[y] +
                         std::max(square(link.lag[y]) - usual * prior[y], 0.F);
    }
  });
}

Estimate follow_lines(const std::deque<Movement>& movements, int index, const Jitter& jitter) {
  const auto frames = static_cast<int>(movements.size());
  Estimate all = follow_fine(movements, index, jitter);
  const Estimate slow = follow_slow(
      frames, index, jitter.slow, [&](int frame) -> const Lags& { return movements[frame].slow; });
  const Estimate whole =
      follow_slow(frames, index, jitter.slow * 0.25F,
                  [&](int frame) -> const Lags& { return movements[frame].whole; });
  for (size_t y = 0; y < all.shift.size(); ++y) {
    all.shift[y] += slow.shift[y] + whole.shift[y % 2];
    all.variance[y] = 0.62F * all.variance[y] + 2.6F * slow.variance[y];
  }
  return all;
}

// Least squares, for terms that each span at most five rows.
class BandedSystem {
 public:
  static constexpr int kBand = 4;

  // It starts with each unknown about 0, with this variance.
  explicit BandedSystem(const Rows& variance) : height_(variance.size()), right_(height_ + kBand) {
    diagonals_.fill(Rows(height_ + kBand));
    for (size_t y = 0; y < height_; ++y) diagonals_[0][y] = 1 / variance[y];
  }

  // For each row y, the sum of stencil[i] * x[y - i] is `sums` over `weights`.
  void add(const std::array<float, kBand + 1>& stencil, const Rows& weights, const Rows& sums) {
    for (size_t i = 0; i <= kBand; ++i) {
      if (stencil[i] == 0) continue;
      for (size_t y = i; y < height_; ++y) right_[y - i] += stencil[i] * sums[y];
      for (size_t j = 0; j <= i; ++j) {
        const float product = stencil[i] * stencil[j];
        if (product == 0) continue;
        Rows& diagonal = diagonals_[i - j];
        for (size_t y = i; y < height_; ++y) diagonal[y - i] += product * weights[y];
      }
    }
  }

  // By elimination, which uses the system up.
  Rows solve() && {
    for (size_t y = 0; y < height_; ++y) {
      // Rounding must not take a pivot to 0.
      const float inverse = 1 / std::max(diagonals_[0][y], 1e-3F);
      std::array<float, kBand + 1> row;
      for (size_t i = 1; i <= kBand; ++i) row[i] = diagonals_[i][y];
      for (size_t i = 1; i <= kBand; ++i) {
        const float factor = row[i] * inverse;
        for (size_t j = i; j <= kBand; ++j) diagonals_[j - i][y + i] -= factor * row[j];
        right_[y + i] -= factor * right_[y];
        diagonals_[i][y] = factor;
      }
      right_[y] *= inverse;
    }
    for (size_t y = height_; y-- > 0;) {
      for (size_t i = kBand; i > 0; --i) right_[y] -= diagonals_[i][y] * right_[y + i];
    }
    right_.resize(height_);
    return std::move(right_);
  }

 private:
  size_t height_;
  std::array<Rows, kBand + 1> diagonals_;  // [i][y] is in row y and column y + i
  Rows right_;
};

// How the lags of a row from one above it err, in units of their stated variance.
struct Errors {
  float alone;
  float slant;  // for the square of the lags' local mean
  float least;
  float paired;  // less the lag two rows up, which slanted edges and motion mostly share
  float paired_least;
  float outlier;
};

// Adds the lags from the row `above`, trusting those that `guess` does not explain less.
void add_neighbours(BandedSystem& system, const Lags* halves, size_t above, const Errors& errors,
                    const Estimate& start, const Rows& guess, float doubt) {
  const size_t height = guess.size();
  Rows weights(height);
  Rows sums(height);
  Rows paired_weights(height);
  Rows paired_sums(height);
  Rows rest(height);
  Rows misfit(height);
  Rows variance(height, 1e9F);
  for (const Lags& lags : std::span(halves, 2)) {
    for (size_t y = above; y < height; ++y) {
      rest[y] = lags.lag[y] - (start.shift[y] - start.shift[y - above]);
      misfit[y] = lags.lag[y] - (guess[y] - guess[y - above]);
      variance[y] = 1 / (lags.weight[y] + 1e-9F);
    }
    const Rows slant = local_means(misfit, lags.weight);
    for (size_t y = above; y < height; ++y) {
      const float weight =
          1 / (errors.alone * variance[y] + errors.slant * square(slant[y]) + errors.least +
               errors.outlier * std::max(square(misfit[y]) - doubt * start.variance[y], 0.F));
      weights[y] += weight;
      sums[y] += weight * rest[y];
    }
    for (size_t y = above + 2; y < height; ++y) {
      const float weight =
          1 /
          (errors.paired * (variance[y] + variance[y - 2]) + errors.paired_least +
           errors.outlier *
               std::max(square(misfit[y] - misfit[y - 2]) - 3 * doubt * start.variance[y], 0.F));
      paired_weights[y] += weight;
      paired_sums[y] += weight * (rest[y] - rest[y - 2]);
    }
  }
  using Stencil = std::array<float, BandedSystem::kBand + 1>;
  system.add(above == 1 ? Stencil{1, -1} : Stencil{1, 0, -1}, weights, sums);
  system.add(above == 1 ? Stencil{1, -1, -1, 1} : Stencil{1, 0, -2, 0, 1}, paired_weights,
             paired_sums);
}

Rows fit_neighbours(const FrameLags& frame, const Estimate& start) {
  const Errors kOfRows{25.0F, 26.0F, 0.02F, 1.6F, 0.0008F, 0.5F};
  const Errors kOfLines{4.F, 5.0F, 0.05F, 2.5F, 0.004F, 1.2F};
  Rows guess = start.shift;
  for (const float doubt : {8.F, 0.1F}) {
    BandedSystem system(start.variance);
    add_neighbours(system, &frame.tracks[kRowAbove], 1, kOfRows, start, guess, doubt);
    add_neighbours(system, &frame.tracks[kLineAbove], 2, kOfLines, start, guess, doubt);
    guess = std::move(system).solve();
    for (size_t y = 0; y < guess.size(); ++y) guess[y] += start.shift[y];
  }
  return guess;
}

// How far a border lies from where the shifts put it, if most rows have one and it moves with them.
std::optional<Lags> border_errors(const Lags& border, const Rows& shifts) {
  const size_t height = shifts.size();
  Rows errors;
  float with_shifts = 0;
  float alone = 0;
  for (size_t y = 2; y < height; y += 3) {
    if (border.weight[y] == 0 || border.weight[y - 2] == 0) continue;
    errors.push_back(border.lag[y] - shifts[y]);
    const float step = shifts[y] - shifts[y - 2];
    with_shifts += step * std::clamp(border.lag[y] - border.lag[y - 2], -4.F, 4.F);
    alone += step * std::clamp(step, -4.F, 4.F);
  }
  if (errors.size() < std::max<size_t>(height / 6, 8) || 2 * with_shifts < alone)
    return std::nullopt;
  const float usual = median(errors);
  Lags result{Rows(height), Rows(height)};
  for (size_t y = 0; y < height; ++y) {
    result.lag[y] = border.lag[y] - shifts[y] - usual;
    result.weight[y] = std::min(border.weight[y], 4.F) / 4;
  }
  return result;
}

// An outline against black is no border, so one must be nearly straight already, or two alike.
void straighten_borders(const FrameLags& frame, Rows& shifts) {
  constexpr float kNoise = square(0.25F);
  const std::optional<Lags> left = border_errors(frame.tracks[kBorder], shifts);
  const std::optional<Lags> right = border_errors(frame.tracks[kBorder + 1], shifts);
  if (!left && !right) return;
  const Lags& first = left ? *left : *right;
  const bool has_both = left && right;
  const size_t height = shifts.size();
  Lags errors = first;
  Rows misfits;
  for (size_t y = 0; y < height; ++y) {
    const float misfit = square(has_both ? left->lag[y] - right->lag[y] : first.lag[y]);
    if (has_both) {
      errors.lag[y] = (left->lag[y] + right->lag[y]) / 2;
      errors.weight[y] = std::min(left->weight[y], right->weight[y]);
    }
    if (errors.weight[y] > 0 && y % 3 == 0) misfits.push_back(misfit);
    errors.weight[y] /= 1 + square(misfit / (4 * kNoise));
  }
  const float noise = robust_variance(misfits);
  if (misfits.size() < height / 9 || noise > 4 * kNoise) return;
  const Rows slow = local_means(errors.lag, errors.weight);
  const Rows support = local_sums(errors.weight);
  for (size_t y = 0; y < height; ++y) {
    const float doubt = 0.01F + 4.F * noise / (support[y] + 1e-6F);
    shifts[y] +=
        slow[y] * square(slow[y]) / (square(slow[y]) + doubt) * support[y] / (support[y] + 0.1F);
  }
}

}  // namespace

Rows solve_shifts(const FrameLags& frame, const std::deque<Movement>& movements, int index,
                  const Jitter& jitter) {
  Rows shifts = fit_neighbours(frame, follow_lines(movements, index, jitter));
  straighten_borders(frame, shifts);
  return shifts;
}

}  // namespace headrace::dejitter
