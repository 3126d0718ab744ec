#include "filters/motion/bit_plane.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>

#include "filters/motion/kernels/parameters.h"

namespace headrace::motion {

int BitPlane::rows() const { return static_cast<int>(words_.size()) / columns_ * kBandRows; }

bool BitPlane::is_empty() const {
  return std::reduce(words_.begin(), words_.end(), uint16_t{0}, std::bit_or<uint16_t>()) == 0;
}

template <class Visit>
void BitPlane::visit_box(Box box, Visit visit) const {
  for (int top = std::max(box.top, 0) & -kBandRows; top < std::min(box.bottom(), rows());
       top += kBandRows) {
    const auto above = [&](int y) { return (1U << std::clamp<int>(y - top, 0, kBandRows)) - 1; };
    const unsigned bits = above(box.bottom()) & ~above(box.top);
    for (int x = std::max(box.left, 0); x < std::min(box.right(), columns_); ++x)
      visit(top / kBandRows * columns_ + x, bits);
  }
}

int64_t BitPlane::count_in(Box box) const {
  int64_t sum = 0;
  visit_box(box, [&](int at, unsigned bits) { sum += std::popcount(words_[at] & bits); });
  return sum;
}

void BitPlane::clear(Box box) {
  visit_box(box, [&](int at, unsigned bits) { words_[at] &= ~bits; });
}

// Each step of the flood takes from a word the runs that have some of the bits.
std::vector<Box> BitPlane::shapes() const {
  std::vector<Box> boxes;
  std::vector<uint16_t> left = words_;
  std::vector<std::pair<int, unsigned>> steps;
  for (int first = 0; first < std::ssize(left); ++first) {
    while (left[first] != 0) {
      Box& box = boxes.emplace_back();
      for (steps.emplace_back(first, left[first] & -left[first]); !steps.empty();) {
        const auto [at, seeds] = steps.back();
        steps.pop_back();
        if (at < 0 || at >= std::ssize(left) || (left[at] & seeds) == 0) continue;
        unsigned runs = 0;
        for (unsigned more = left[at] & seeds; more != runs;
             more = (runs | runs << 1 | runs >> 1) & left[at])
          runs = more;
        left[at] &= ~runs;
        const int x = at % columns_;
        const int top = std::countr_zero(runs);
        box = enclosing(box, {x, at / columns_ * kBandRows + top, 1,
                              static_cast<int>(std::bit_width(runs)) - top});
        if (x > 0) steps.emplace_back(at - 1, runs);
        if (x + 1 < columns_) steps.emplace_back(at + 1, runs);
        if ((runs & 1) != 0) steps.emplace_back(at - columns_, 1 << (kBandRows - 1));
        if (runs >> (kBandRows - 1) != 0) steps.emplace_back(at + columns_, 1);
      }
    }
  }
  return boxes;
}

BitPlane operator&(BitPlane a, const BitPlane& b) {
  std::ranges::transform(a.words_, b.words_, a.words_.begin(), std::bit_and<uint16_t>());
  return a;
}

BitPlane operator|(BitPlane a, const BitPlane& b) {
  std::ranges::transform(a.words_, b.words_, a.words_.begin(), std::bit_or<uint16_t>());
  return a;
}

BitPlane operator~(BitPlane a) {
  std::ranges::transform(a.words_, a.words_.begin(), std::bit_not<uint16_t>());
  return a;
}

BitPlane BitPlane::transposed() const {
  BitPlane turned = *this;
  turned.columns_ = rows();
  for (int top = 0; top < turned.columns_; top += kBandRows) {
    for (int left = 0; left < columns_; left += kBandRows) {
      std::array<uint16_t, kBandRows> block{};
      std::copy_n(&words_[top / kBandRows * columns_ + left], kBandRows, block.begin());
      // Each pass swaps the off-diagonal quarters of squares half as large as the last.
      if (block != decltype(block){}) {
        for (int side = kBandRows / 2, low = 0xFF; side > 0; side /= 2, low ^= low << side) {
          for (int i = 0; i < kBandRows; i = (i + side + 1) & ~side) {
            const int differing = (block[i] >> side ^ block[i + side]) & low;
            block[i] ^= differing << side;
            block[i + side] ^= differing;
          }
        }
      }
      std::ranges::copy(block, &turned.words_[left / kBandRows * turned.columns_ + top]);
    }
  }
  return turned;
}

template <class Ground>
BitPlane BitPlane::closed_over(int longest, Ground ground_at) const {
  BitPlane filled = *this;
  std::array<int, kBandRows> starts{};
  for (int first = 0; first < std::ssize(words_); first += columns_) {
    unsigned in_gap = 0;
    for (int at = first + 1; at < first + columns_; ++at) {
      const unsigned word = words_[at];
      if (word != words_[at - 1]) {
        for (unsigned rows = in_gap & word; rows != 0; rows &= rows - 1) {
          const int row = std::countr_zero(rows);
          if (at - starts[row] > longest) continue;
          for (int gap = starts[row]; gap < at; ++gap) filled.words_[gap] |= 1 << row;
        }
        const unsigned ended = words_[at - 1] & ~word;
        for (unsigned rows = ended; rows != 0; rows &= rows - 1)
          starts[std::countr_zero(rows)] = at;
        in_gap = (in_gap & ~word) | ended;
      }
      in_gap &= ground_at(at);
    }
  }
  return filled;
}

BitPlane BitPlane::closed(int longest) const {
  return closed_over(longest, [](int) { return ~0U; });
}

BitPlane BitPlane::closed(int longest, const BitPlane& ground) const {
  return closed_over(longest, [&](int at) { return ground.words_[at]; });
}

// Each pass shortens the runs by nearly as much as all before it.
BitPlane BitPlane::opened(int shortest) const {
  BitPlane seeds = *this;
  for (int length = 1; length < shortest; length *= 2) {
    const int step = std::min({length, shortest - length, columns_});
    for (int first = 0; first < std::ssize(words_); first += columns_) {
      uint16_t* row = &seeds.words_[first];
      for (int x = 0; x < columns_ - step; ++x) row[x] &= row[x + step];
      std::fill(row + columns_ - step, row + columns_, 0);
    }
  }
  return runs_with(seeds);
}

BitPlane BitPlane::runs_with(const BitPlane& seeds) const {
  BitPlane found = *this & seeds;
  for (int first = 0; first < std::ssize(words_); first += columns_) {
    uint16_t rows = 0;
    for (int at = first; at < first + columns_; ++at)
      found.words_[at] = rows = found.words_[at] | (rows & words_[at]);
    for (int at = first + columns_ - 1; at >= first; --at)
      found.words_[at] = rows = found.words_[at] | (rows & words_[at]);
  }
  return found;
}

}  // namespace headrace::motion
