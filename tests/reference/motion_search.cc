#include "reference/motion_search.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace headrace::reference {
namespace {

using Motion = std::array<int, 2>;

// A level of the pyramid, of 8 bits. It is defined everywhere: the base repeats its columns and
// mirrors its rows, and the others repeat their rows and halve the columns of the level below.
struct PyramidLevel {
  int width;
  int height;
  bool is_base;
  std::vector<int> samples;  // with columns -1 and `width`

  int operator()(int x, int y) const {
    if (is_base) y = y >= height ? 2 * (height - 1) - y : std::abs(y);
    return samples[std::clamp(y, 0, height - 1) * (width + 2) + std::clamp(x, -1, width) + 1];
  }
};

PyramidLevel tabulate(int width, int height, bool is_base, const auto& sample) {
  PyramidLevel level{width, height, is_base};
  for (int y = 0; y < height; ++y) {
    for (int x = -1; x <= width; ++x) level.samples.push_back(sample(x, y));
  }
  return level;
}

PyramidLevel base_of(const LumaPicture& picture) {
  return tabulate(picture.width, picture.height, true, [&](int x, int y) {
    return picture.samples[y * picture.width + std::clamp(x, 0, picture.width - 1)] >>
           (picture.bit_depth - 8);
  });
}

PyramidLevel half_of(const PyramidLevel& level) {
  return tabulate((level.width + 1) / 2, (level.height + 1) / 2, false, [&](int x, int y) {
    return (level(2 * x, 2 * y) + level(2 * x + 1, 2 * y) + level(2 * x, 2 * y + 1) +
            level(2 * x + 1, 2 * y + 1) + 2) /
           4;
  });
}

// A vector for each block of 8 by 8.
struct VectorField {
  int columns;
  int rows;
  std::vector<Motion> vectors;

  Motion operator()(int column, int row) const {
    return vectors[std::clamp(row, 0, rows - 1) * columns + std::clamp(column, 0, columns - 1)];
  }
};

struct BlockMatcher {
  const PyramidLevel& own;
  const PyramidLevel& other;
  int column;
  int row;
  int parity;

  // Visits the window round the block, 16 wide and `rows` alternate rows high, with its residuals
  // in 64ths. The other window may start no more than 16 samples before the picture, or at its end.
  void compare(int rows, Motion sixteenths, const auto& visit) const {
    const int left = 8 * column - 4;
    const int top = 8 * row + 4 - rows + parity;
    const int other_left = std::clamp(left + (sixteenths[0] >> 4), -16, own.width);
    const int other_top = std::clamp(top + (sixteenths[1] >> 4), -16, own.height);
    const int right = 4 * (sixteenths[0] & 15);
    const int below = 4 * (sixteenths[1] & 15);
    const int corner = right * below / 64;
    for (int y = 0; y < 2 * rows; y += 2) {
      for (int x = 0; x < 16; ++x) {
        const int u = other_left + x;
        const int v = other_top + y;
        const int predicted = (64 - right - below + corner) * other(u, v) +
                              (right - corner) * other(u + 1, v) +
                              (below - corner) * other(u, v + 1) + corner * other(u + 1, v + 1);
        visit(left + x, top + y, 64 * own(left + x, top + y) - predicted);
      }
    }
  }

  int sad(int rows, Motion sixteenths) const {
    int sum = 0;
    compare(rows, sixteenths,
            [&](int /*x*/, int /*y*/, int residual) { sum += std::abs(residual); });
    return sum;
  }

  // In whole samples. Of equal costs, the first wins.
  Motion diamond_search(const VectorField* parents, int steps) const {
    Motion best{};
    int least = sad(8, best) / 64;
    const auto consider = [&](int x, int y, int penalty) {
      const int cost = sad(8, {16 * x, 16 * y}) / 64 + penalty;
      if (cost < least) best = {x, y};
      least = std::min(least, cost);
    };
    if (parents == nullptr) {
      for (const int y : {-4, -2, 0, 2, 4}) {
        for (const int x : {-4, -2, 0, 2, 4}) consider(x, y, 24);
      }
    } else {
      for (const int down : {0, row % 2 == 0 ? -1 : 1}) {
        for (const int across : {0, column % 2 == 0 ? -1 : 1}) {
          const Motion parent = (*parents)(column / 2 + across, row / 2 + down);
          consider(2 * parent[0], 2 * parent[1], 12);
        }
      }
    }
    for (int step = 0; step < steps; ++step) {
      const Motion centre = best;
      for (const Motion& offset : {Motion{-1, 0}, {1, 0}, {0, -1}, {0, 1}})
        consider(centre[0] + offset[0], centre[1] + offset[1], 24 + step);
    }
    return best;
  }

  // One damped step, of at most 12 sixteenths each way.
  Motion lucas_kanade(Motion from) const {
    int64_t a = 0;
    int64_t b = 0;
    int64_t c = 0;
    int64_t p = 0;
    int64_t q = 0;
    compare(6, from, [&](int x, int y, int residual) {
      const int64_t dx = own(x + 1, y) - own(x - 1, y);
      const int64_t dy = own(x, y + 1) - own(x, y - 1);
      a += dx * dx;
      b += dx * dy;
      c += dy * dy;
      p += dx * residual;
      q += dy * residual;
    });
    const int64_t damping = 64 + (a + c) / 128;
    a += damping;
    c += damping;
    // Cramer's rule for [a b; b c] step = [p q] / 2, with halves rounded away from zero.
    const int64_t determinant = a * c - b * b;
    const auto solve = [&](int64_t numerator) {
      const int64_t size = (std::abs(numerator) + determinant) / (2 * determinant);
      return static_cast<int>(std::min<int64_t>(size, 12)) * (numerator < 0 ? -1 : 1);
    };
    return {from[0] + solve(c * p - b * q), from[1] + solve(a * q - b * p)};
  }

  // A candidate within a quarter of a sample of the best so far is skipped. Zero wins a tie.
  Motion best_of(const std::vector<Motion>& candidates) const {
    Motion best = candidates.front();
    for (const Motion& candidate : candidates) {
      const int distance = std::abs(candidate[0] - best[0]) + std::abs(candidate[1] - best[1]);
      if (distance > 4 && sad(6, candidate) < sad(6, best)) best = candidate;
    }
    return sad(6, {}) <= sad(6, best) ? Motion{} : best;
  }
};

// In sixteenths at the base, and in whole samples above it.
VectorField search_pyramid(const PyramidLevel& own, const PyramidLevel& other, int parity) {
  const bool is_top = own.width <= 64 && own.height <= 64;
  const VectorField parents =
      is_top ? VectorField{} : search_pyramid(half_of(own), half_of(other), 0);
  VectorField field{(own.width + 7) / 8, (own.height + 7) / 8};
  for (int row = 0; row < field.rows; ++row) {
    for (int column = 0; column < field.columns; ++column) {
      const BlockMatcher block{own, other, column, row, parity};
      Motion vector = block.diamond_search(is_top ? nullptr : &parents, own.is_base ? 1 : 3);
      if (own.is_base)
        vector = block.lucas_kanade(block.lucas_kanade({16 * vector[0], 16 * vector[1]}));
      field.vectors.push_back(vector);
    }
  }
  return field;
}

}  // namespace

std::vector<std::array<int, 2>> search_motion(const LumaPicture& own,
                                              const std::array<LumaPicture, 4>& others,
                                              int parity) {
  constexpr std::array kTimes{-1, 1, -2, 2};
  const PyramidLevel base = base_of(own);
  std::vector<PyramidLevel> bases;
  std::vector<VectorField> found;
  for (const LumaPicture& other : others) {
    bases.push_back(base_of(other));
    found.push_back(search_pyramid(base, bases.back(), parity));
  }
  std::vector<Motion> result;
  for (int row = 0; row < found[0].rows; ++row) {
    for (size_t i = 0; i < others.size(); ++i) {
      for (int column = 0; column < found[0].columns; ++column) {
        // What the vector to the field at `time` implies, if the motion is steady.
        const auto steady = [&](int time) {
          const Motion vector =
              found[std::ranges::find(kTimes, time) - kTimes.begin()](column, row);
          return Motion{vector[0] * kTimes[i] / time, vector[1] * kTimes[i] / time};
        };
        const VectorField& field = found[i];
        result.push_back(BlockMatcher{base, bases[i], column, row, parity}.best_of(
            {field(column, row), steady(-kTimes[i]), steady(2 / kTimes[i]), field(column - 1, row),
             field(column + 1, row), field(column, row - 1), field(column, row + 1)}));
      }
    }
  }
  return result;
}

}  // namespace headrace::reference
