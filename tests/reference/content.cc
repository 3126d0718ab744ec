#include "reference/content.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

namespace headrace::reference {
namespace {

using namespace deinterlace;

using Cells = std::array<int, 16>;
// A block's rows at 8 bits, and the two below it.
using BlockSamples = std::array<std::array<int16_t, 32>, 18>;

BlockSamples block_at(const Bytes& frame, const PictureLayout& layout, int left, int top) {
  BlockSamples block{};
  for (int y = 0; y < 18 && top + y < layout.height; ++y) {
    const size_t row = static_cast<size_t>(top + y) * layout.width + left;
    if (layout.bit_depth == 8) std::copy_n(&frame[row], 32, block[y].begin());
    for (size_t at = row; layout.bit_depth > 8 && at < row + 32; ++at) {
      block[y][at - row] = static_cast<int16_t>(
          std::min((frame[2 * at] + 256 * frame[2 * at + 1]) >> (layout.bit_depth - 8), 255));
    }
  }
  return block;
}

// The weights are those of the top field's rows; the bottom's are their mirror.
Cells filtered(const BlockSamples& block, int parity, const std::array<int, 4>& weights) {
  std::array<std::array<int, 32>, 2> columns{};
  for (int y = parity; y < 16; y += 2) {
    const int weight = weights[(parity == 0 ? y % 8 : 7 - y % 8) / 2];
    for (int x = 0; x < 32; ++x) columns[y / 8][x] += weight * block[y][x];
  }
  Cells sums{};
  for (int i = 0; i < 64; ++i) sums[i / 4] += columns[i / 32][i % 32];
  return sums;
}

template <class Value>
int sum_over(int count, Value value) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += value(i);
  return sum;
}

int square(int value) { return value * value; }

// Straight between powers of two.
uint8_t eighths_of_octaves(int value) {
  const auto number = static_cast<unsigned>(std::min(value + 1, (1 << 24) - 1));
  const int octaves = std::bit_width(number) - 1;
  return static_cast<uint8_t>(8 * octaves + ((8 * number) >> octaves) - 8);
}

// For each weave: the columns, in runs of six rows, where one field is all beyond the other.
std::array<int, 4> count_zigzags(const BlockSamples& before, const BlockSamples& now,
                                 int rows_left) {
  std::array<int, 4> teeth{};
  for (int run = 0; run < 16; run += 4) {
    const int y = run + 6 > rows_left ? run - 2 : run;
    for (int x = 0; x < 32; ++x) {
      const auto gap = [&](const BlockSamples& a, int a_row, const BlockSamples& b, int b_row) {
        const auto low = [&](const BlockSamples& block, int row) {
          return std::min(block[row][x], std::min(block[row + 2][x], block[row + 4][x]));
        };
        const auto high = [&](const BlockSamples& block, int row) {
          return std::max(block[row][x], std::max(block[row + 2][x], block[row + 4][x]));
        };
        return std::max(low(a, a_row) - high(b, b_row), low(b, b_row) - high(a, a_row));
      };
      const std::array gaps{gap(before, y, before, y + 1), gap(now, y, now, y + 1),
                            gap(now, y, before, y + 1), gap(before, y, now, y + 1)};
      const int change = std::max(gap(before, y, now, y), gap(before, y + 1, now, y + 1));
      const int deepest = std::min(gaps[0], gaps[1]) > 20 ? 0 : 2 * change;
      for (int i = 0; i < 4; ++i) teeth[i] += gaps[i] > 20 && gaps[i] <= deepest ? 1 : 0;
    }
  }
  return teeth;
}

using Quarters = std::array<int, 4>;  // upper left, upper right, lower left, lower right

Cells levels_of(const BlockSamples& block, int parity) {
  Cells levels = filtered(block, parity, {1, 21, 35, 7});
  for (int& level : levels) level >>= 4;
  return levels;
}

// The left and the right are rounded apart.
template <class Value>
int quarters_energy(Value value) {
  return (square(value(0)) + square(value(2))) / 4 + (square(value(1)) + square(value(3))) / 4;
}

// Top and bottom before, then top and bottom now.
constexpr std::array<std::array<int, 2>, 6> kPairs{
    {{0, 1}, {2, 3}, {1, 2}, {0, 3}, {0, 2}, {1, 3}}};

void describe_cells(const BlockSamples& before, const BlockSamples& now, int rows_left,
                    BlockFeatures& features, std::array<Quarters, 2>& quarters) {
  std::array<Cells, 4> levels;
  std::array<Cells, 4> details;
  for (int field = 0; field < 4; ++field) {
    levels[field] = levels_of(field < 2 ? before : now, field % 2);
    details[field] = filtered(field < 2 ? before : now, field % 2, {9, -28, 28, -9});
  }
  const auto energy = [](auto value) {
    return eighths_of_octaves(sum_over(16, [&](int i) { return square(value(i)); }) / 16);
  };
  for (int pair = 0; pair < 6; ++pair)
    features[pair] =
        energy([&](int i) { return levels[kPairs[pair][1]][i] - levels[kPairs[pair][0]][i]; });
  for (const int parity : {0, 1}) {
    features[12 + parity] =
        energy([&](int i) { return (details[2 + parity][i] - details[parity][i]) >> 4; });
    for (int i = 0; i < 4; ++i)
      quarters[parity][i] =
          sum_over(4, [&](int cell) { return levels[2 + parity][4 * i + cell]; }) / 4;
  }
  std::ranges::transform(count_zigzags(before, now, rows_left), &features[22], eighths_of_octaves);
  features[26] =
      energy([&](int i) { return (std::abs(details[2][i]) + std::abs(details[3][i])) / 32; });
}

// `level` takes how many frames back, the parity and the quarter.
template <class Level>
void describe_quarters(Level level, BlockFeatures& features) {
  const auto step = [&](int pair, int back, int i) {
    const auto [from, to] = kPairs[pair];
    return level(back + 1 - to / 2, to % 2, i) - level(back + 1 - from / 2, from % 2, i);
  };
  const auto frame = [&](int back, int i) { return level(back, 0, i) + level(back, 1, i); };
  const auto energy = [](auto value) { return eighths_of_octaves(quarters_energy(value)); };
  for (int pair = 0; pair < 6; ++pair) {
    const auto now = [&](int i) { return step(pair, 0, i); };
    features[6 + pair] = energy(now);
    if (pair >= 4) features[16 + pair] = eighths_of_octaves(square(sum_over(4, now) >> 2));
    const auto with = [&](int gain) {
      return energy([&](int i) { return frame(0, i) - frame(5, i) + gain * step(pair, 2, i); });
    };
    features[14 + pair] = pair == 0 ? with(0) : 128 + std::clamp(with(4) - with(-4), -40, 40);
  }
  features[27] = eighths_of_octaves(
      (square(frame(0, 0) - frame(0, 3)) + square(frame(0, 1) - frame(0, 2))) / 4);
}

void add_signs(const BlockFeatures& features, int* signs) {
  const int motion = std::max(features[4], features[5]);
  const int least = std::max(std::max(features[12], features[13]) + 13, 80);
  // By the frames, 0 or 1, that it takes its top and bottom fields from.
  const auto misfit = [&](int top, int bottom) {
    return features[top == bottom ? top : 2 + bottom];
  };
  constexpr std::array<std::array<int, 2>, 4> kFrames{{{0, 0}, {1, 1}, {1, 0}, {0, 1}}};
  for (int weave = 0; weave < 4; ++weave) {
    const int own = features[weave];
    const auto is_combed_beyond = [&](int floor) {
      const auto is_between = [&](int rival, int change) {
        return std::min(own, change) > floor && own < change + 8 && change < own + 21 &&
               (rival <= own + 5 || rival <= change - 3);
      };
      const auto [top, bottom] = kFrames[weave];
      return is_between(misfit(1 - top, bottom), features[4]) ||
             is_between(misfit(top, 1 - bottom), features[5]);
    };
    if (is_combed_beyond(least)) signs[weave] += own > 109 ? 4 : 1;
    if (is_combed_beyond(least + 12)) ++signs[4 + weave];
    if (features[22 + weave] >= 20) ++signs[8 + weave];
    const bool is_fade = weave < 2 && std::max(features[20], features[21]) > motion - 3;
    if (motion > 101 && motion > own + 29 && !is_fade) ++signs[12 + weave];
  }
  const auto [near, far] = std::minmax(features[2], features[3]);
  if (far > near + 9 && far > least - 5 && near <= motion + 8 &&
      near <= std::max(features[0], features[1]) + 8)
    ++signs[near == features[2] ? 16 : 17];
}

}  // namespace

std::vector<BlockFeatures> BlockDescriber::add(const Bytes& picture) {
  const int height = layout_.height / 2 * 2;
  std::vector<BlockFeatures> blocks;
  if (layout_.width < 32 || height < 16) return blocks;
  if (history_.empty()) previous_ = picture;
  history_.emplace_back();
  for (int y = 0; y < height; y += 16) {
    for (int x = 0; x < layout_.width; x += 32) {
      const int left = std::min(x, layout_.width - 32);
      const int top = std::min(y, height - 16);
      const size_t block = blocks.size();
      describe_cells(block_at(previous_, layout_, left, top), block_at(picture, layout_, left, top),
                     layout_.height - top, blocks.emplace_back(), history_.back().emplace_back());
      const auto level = [&](int back, int parity, int i) {
        return history_[std::max<ptrdiff_t>(std::ssize(history_) - 1 - back, 0)][block][parity][i];
      };
      describe_quarters(level, blocks.back());
    }
  }
  previous_ = picture;
  return blocks;
}

Evidence count_votes(const std::vector<BlockFeatures>& blocks, const BlockNetwork& network) {
  Evidence evidence{};
  for (const BlockFeatures& features : blocks) {
    std::array<int, kHiddenUnits> hidden{};
    for (int unit = 0; unit < kHiddenUnits; ++unit) {
      const int sum = std::inner_product(features.begin(), features.end(),
                                         network.hidden_weights[unit], network.hidden_biases[unit]);
      hidden[unit] = std::clamp<int>(sum >> kHiddenShift, 0, kMaxHidden);
    }
    for (int vote = 0; vote < kVotes; ++vote) {
      const int sum = std::inner_product(hidden.begin(), hidden.end(), network.vote_weights[vote],
                                         network.vote_biases[vote]);
      const int octaves = std::clamp(sum >> kVoteShift, 64 * kMinVoteOctave, 64 * kMaxVoteOctave);
      evidence.votes[vote] += (64 + octaves % 64) * (1 << octaves / 64) / 64;
    }
    add_signs(features, evidence.signs);
    for (int i = 0; i < kSummedFeatures; ++i) evidence.features[i] += features[i];
  }
  return evidence;
}

Bytes weave_fields(const Bytes& top, const Bytes& bottom, const StreamFormat& format) {
  Bytes woven;
  for (const Plane& plane : format.planes) {
    const size_t row_bytes = plane.columns * sample_bytes(format.sample_type);
    for (size_t i = 0; i < plane.rows * row_bytes; ++i)
      woven.push_back((i / row_bytes % 2 == 0 ? top : bottom)[woven.size()]);
  }
  return woven;
}

}  // namespace headrace::reference
