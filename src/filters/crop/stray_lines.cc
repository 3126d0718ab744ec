#include "filters/crop/stray_lines.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace headrace::pictures {
namespace {

using StripLine = std::vector<float>;

// Lines are compared within their field, so that motion does not count.
constexpr int kFieldStep = 2;
// A line is judged against so many further in.
constexpr int kInnerLines = 8;
constexpr int kMinStripColumns = 32;

int max_switching_lines(int rows) { return std::min(std::max(rows / 28, 17), rows / 8); }

// The median of the measures of the lines just inside that one.
float usual_inside(const std::vector<float>& measures, int line) {
  std::array<float, kInnerLines> inner{};
  std::copy_n(measures.begin() + line + 1, kInnerLines, inner.begin());
  std::ranges::nth_element(inner, inner.begin() + kInnerLines / 2);
  return inner[kInnerLines / 2];
}

// The mean absolute difference over a span of columns, with `line` moved by `shift`.
float difference(const StripLine& line, const StripLine& other, int shift, int first, int end) {
  const float* moved = line.data() + shift;
  const float* fixed = other.data();
  float sum = 0;
  for (int x = first; x < end; ++x) sum += std::abs(moved[x] - fixed[x]);
  return sum / static_cast<float>(end - first);
}

// How much better a line fits its neighbour once it is moved sideways.
struct SidewaysFit {
  float unmoved = 0;  // the difference where it lies
  float gain = 0;
  bool is_clear = false;
};

SidewaysFit fit_sideways(const StripLine& line, const StripLine& inner) {
  constexpr int kMinShift = 2;
  constexpr int kSegments = 6;
  const auto columns = static_cast<int>(line.size());
  const int reach = std::max(columns / 10, 8);
  const auto cost = [&](int shift) {
    return difference(line, inner, shift, reach, columns - reach);
  };
  const float unmoved = cost(0);
  int best_shift = 0;
  float best = unmoved;
  float usual = 0;
  for (int shift = -reach; shift <= reach; ++shift) {
    const float moved = cost(shift);
    usual += moved / static_cast<float>(2 * reach + 1);
    if (moved < best) {
      best = moved;
      best_shift = shift;
    }
  }
  const float gain = unmoved - best;
  // Among so many shifts, one fits noise this much better by chance.
  const float by_chance = 3.5F / std::sqrt(static_cast<float>(columns - 2 * reach));
  // Two lines of text always have a few strokes that can be matched.
  if (best > 0.65F * usual) return {unmoved, gain};
  // A pattern that repeats fits as well when it is moved the other way.
  if (std::abs(best_shift) < kMinShift ||
      gain < std::max(unmoved * std::max(by_chance, 0.2F), 1.0F) ||
      cost(-best_shift) - best < gain / 2)
    return {unmoved, gain};
  // A slanting edge moves in one place only, and a torn line everywhere.
  int first_better = kSegments;
  int last_better = -1;
  int worse = 0;
  for (int segment = 0; segment < kSegments; ++segment) {
    const int first = reach + segment * (columns - 2 * reach) / kSegments;
    const int end = reach + (segment + 1) * (columns - 2 * reach) / kSegments;
    const float before = difference(line, inner, 0, first, end);
    const float after = difference(line, inner, best_shift, first, end);
    worse += after > 1.5F * before + 1 ? 1 : 0;
    if (after > 0.85F * before - 0.25F) continue;
    first_better = std::min(first_better, segment);
    last_better = segment;
  }
  return {unmoved, gain, last_better - first_better >= 2 && worse <= 1};
}

// What is left of a line without its broad shapes.
StripLine detail_of(const StripLine& line) {
  constexpr int kReach = 8;
  const auto columns = static_cast<int>(line.size());
  StripLine sums(columns + 1);
  std::partial_sum(line.begin(), line.end(), sums.begin() + 1);
  // The blanking at its ends is the same in every line.
  const int margin = std::max(kReach, columns / 16);
  StripLine detail;
  for (int x = margin; x < columns - margin; ++x)
    detail.push_back(line[x] - (sums[x + kReach + 1] - sums[x - kReach]) / (2 * kReach + 1));
  return detail;
}

float mean_product(const StripLine& a, const StripLine& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F) / static_cast<float>(a.size());
}

// How many lines, from `first`, are noise. Text is busy too, but goes on from line to line.
int noisy_lines(const Strip& strip, int first, int end) {
  constexpr float kMaxCorrelation = 0.4F;
  std::vector<StripLine> details;
  std::vector<float> strengths;
  for (int y = first; y <= end + kInnerLines + kFieldStep; ++y) {
    details.push_back(detail_of(strip[y]));
    strengths.push_back(std::sqrt(mean_product(details.back(), details.back())));
  }
  // Of the detail that a line does not share with the next of its field.
  std::vector<float> unshared;
  for (size_t y = 0; y + kFieldStep < details.size(); ++y) {
    const float power = std::midpoint(strengths[y] * strengths[y],
                                      strengths[y + kFieldStep] * strengths[y + kFieldStep]);
    const float shared = mean_product(details[y], details[y + kFieldStep]);
    unshared.push_back(std::sqrt(std::max(power - shared, 0.0F)));
  }
  const auto is_noise = [&](int y, float usual) {
    if (strengths[y] < 1.5F * usual + 1.5F) return false;
    for (int other = std::max(y - kFieldStep, 0); other <= y + kFieldStep; ++other) {
      const float limit = kMaxCorrelation * strengths[y] * std::max(strengths[other], strengths[y]);
      if (other != y && mean_product(details[y], details[other]) > limit) return false;
    }
    return true;
  };
  for (int count = end - first; count >= 2; --count) {
    const float usual = usual_inside(unshared, count - 1);
    if (!is_noise(count - 1, usual)) continue;
    int noisy = 0;
    for (int y = 0; y < count; ++y) noisy += is_noise(y, usual) ? 1 : 0;
    if (4 * noisy >= 3 * count) return count;
  }
  return 0;
}

// How many lines, from `first`, lie outside the innermost tear.
int torn_lines(const Strip& strip, int first, int end) {
  std::vector<SidewaysFit> fits;
  std::vector<float> gains;
  std::vector<float> steps;
  for (int y = first; y <= end + kInnerLines; ++y) {
    fits.push_back(fit_sideways(strip[y], strip[y + kFieldStep]));
    gains.push_back(fits.back().gain);
    steps.push_back(fits.back().unmoved);
  }
  for (int y = end - first - 1; y >= 0; --y) {
    // Made-up grain may repeat from line to line, moved, but leaves no step.
    if (fits[y].is_clear && gains[y] > 3 * usual_inside(gains, y) &&
        steps[y] > 1.25F * usual_inside(steps, y))
      return y + 1;
  }
  return 0;
}

// The same, by the blanking, which shows a tear in a plain picture too. It must widen at one end of
// a line and give way at the other, as nothing in a picture makes it do.
int displaced_lines(const Strip& strip, int first, int end) {
  constexpr float kMinShift = 2;
  const auto is_lit = [](float level) { return level > 20; };
  std::vector<float> lefts;
  std::vector<float> rights;
  for (int y = first; y <= end + kInnerLines; ++y) {
    const StripLine& line = strip[y];
    lefts.push_back(static_cast<float>(std::ranges::find_if(line, is_lit) - line.begin()));
    rights.push_back(
        static_cast<float>(std::find_if(line.rbegin(), line.rend(), is_lit) - line.rbegin()));
  }
  const float max_blanking = static_cast<float>(strip[0].size()) / 20;
  for (int count = end - first; count >= 2; --count) {
    const float left = usual_inside(lefts, count - 1);
    const float right = usual_inside(rights, count - 1);
    const auto is_displaced = [&](int y) {
      return std::min(lefts[y] - left, right - rights[y]) >= kMinShift ||
             std::min(left - lefts[y], rights[y] - right) >= kMinShift;
    };
    if (std::max(left, right) > max_blanking || !is_displaced(count - 1)) continue;
    int displaced = 0;
    for (int y = 0; y < count; ++y) displaced += is_displaced(y) ? 1 : 0;
    if (4 * displaced >= 3 * count) return count;
  }
  return 0;
}

// The count that most pictures reach, if enough of them agree on about that. A chance finding in
// the picture itself is in another line each time.
int agreed_count(const std::vector<int>& counts, double min_share) {
  const double needed = std::max(min_share * static_cast<double>(counts.size()), 1.0);
  for (int count = std::ranges::max(counts); count > 0; --count) {
    const auto is_near = [&](int one) { return one > 0 && one <= count && one >= count - 2; };
    const auto near = static_cast<double>(std::ranges::count_if(counts, is_near));
    if (near >= needed && 4 * static_cast<double>(std::ranges::count(counts, count)) >= near)
      return count;
  }
  return 0;
}

bool has_lines(std::span<const Strip> strips, int end) {
  return !strips.empty() && std::ssize(strips[0]) > end + kInnerLines + kFieldStep &&
         strips[0][0].size() >= kMinStripColumns;
}

}  // namespace

int strip_depth(int rows) { return std::min(rows / 4 + kInnerLines + kFieldStep, rows); }

int head_switching_lines(std::span<const Strip> strips, int black, int rows) {
  const int end = black + max_switching_lines(rows);
  if (!has_lines(strips, end)) return 0;
  std::vector<int> counts;
  for (const Strip& strip : strips)
    counts.push_back(std::max({torn_lines(strip, black, end), displaced_lines(strip, black, end),
                               noisy_lines(strip, black, end)}));
  // A tear does not show in a dark picture.
  const int count = agreed_count(counts, 0.3);
  return count > 0 ? black + count : 0;
}

int data_lines(std::span<const Strip> strips, int black, bool is_top) {
  // At the bottom there is only a half line, and a ticker may be cut off there.
  const int max_lines = is_top ? 4 : 2;
  constexpr int kMaxBlackBefore = 8;
  constexpr float kMaxBlackLevel = 16;
  if (black > kMaxBlackBefore || !has_lines(strips, black + max_lines)) return 0;
  std::vector<int> counts;
  for (const Strip& strip : strips) {
    const auto columns = static_cast<int>(strip[0].size());
    std::vector<float> steps;
    for (int y = black; y <= black + max_lines + kInnerLines; ++y)
      steps.push_back(difference(strip[y], strip[y + kFieldStep], 0, 0, columns));
    const auto is_foreign = [&](int y) {
      const auto dark =
          std::ranges::count_if(strip[black + y], [](float one) { return one < kMaxBlackLevel; });
      const auto sum_of = [&](int line) {
        return std::reduce(strip[line].begin(), strip[line].end());
      };
      if (!is_top && sum_of(black + y) > sum_of(black + y + kFieldStep)) return false;
      // Only a part of it is black: a whole line of black is a border.
      return steps[y] > 3 * usual_inside(steps, y) + 6 && 5 * dark >= columns &&
             10 * dark <= 9 * int64_t{columns};
    };
    int count = max_lines;
    while (count > 0 && !is_foreign(count - 1)) --count;
    counts.push_back(count);
  }
  const int count = agreed_count(counts, 0.5);
  return count > 0 ? black + count : 0;
}

}  // namespace headrace::pictures
