#include "filters/motion/bit_plane.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>

#include "filters/motion/kernels/parameters.h"

namespace headrace::motion {
namespace {

using Block = std::array<uint16_t, kBandRows>;

bool is_blank(const uint16_t* block) {
  return std::memcmp(block, Block{}.data(), sizeof(Block)) == 0;
}

// Each pass swaps the off-diagonal quarters of squares half as large as the last.
void transpose(const uint16_t* block, uint16_t* to) {
  std::copy_n(block, kBandRows, to);
  for (int side = kBandRows / 2, low = 0xFF; side > 0; side /= 2, low ^= low << side) {
    for (int square = 0; square < kBandRows; square += 2 * side) {
      for (int i = square; i < square + side; ++i) {
        const int differing = (to[i] >> side ^ to[i + side]) & low;
        to[i] ^= differing << side;
        to[i + side] ^= differing;
      }
    }
  }
}

}  // namespace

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
    if (first % kBandRows == 0 && is_blank(&left[first])) first += kBandRows - 1;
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
  for (size_t i = 0; i < a.words_.size(); ++i) a.words_[i] &= b.words_[i];
  return a;
}

BitPlane operator|(BitPlane a, const BitPlane& b) {
  for (size_t i = 0; i < a.words_.size(); ++i) a.words_[i] |= b.words_[i];
  return a;
}

BitPlane operator~(BitPlane a) {
  for (uint16_t& word : a.words_) word = ~word;
  return a;
}

BitPlane BitPlane::transposed() const {
  BitPlane turned(rows(), words_.size());
  for (int top = 0; top < turned.columns_; top += kBandRows) {
    for (int left = 0; left < columns_; left += kBandRows) {
      const uint16_t* block = &words_[top / kBandRows * columns_ + left];
      if (!is_blank(block))
        transpose(block, &turned.words_[left / kBandRows * turned.columns_ + top]);
    }
  }
  return turned;
}

// Most of a plane is empty. Words further apart than `reach` go to separate calls of
// `visit(first, end)`, and those of separate bands do.
template <class Visit>
void BitPlane::visit_stretches(int reach, Visit visit) const {
  for (int band = 0; band < std::ssize(words_); band += columns_) {
    for (int first = band; first < band + columns_; first += kBandRows) {
      if (is_blank(&words_[first])) continue;
      int end = first + kBandRows;
      for (int at = end; at < band + columns_ && at - end <= reach; at += kBandRows) {
        if (!is_blank(&words_[at])) end = at + kBandRows;
      }
      visit(first, end);
      first = end;
    }
  }
}

template <class Ground>
BitPlane BitPlane::closed_over(int longest, Ground ground_at) const {
  BitPlane filled = *this;
  visit_stretches(longest, [&](int first, int end) {
    std::array<int, kBandRows> starts{};
    unsigned in_gap = 0;
    for (int at = first + 1; at < end; ++at) {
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
  });
  return filled;
}

BitPlane BitPlane::closed(int longest) const {
  return closed_over(longest, [](int) { return ~0U; });
}

BitPlane BitPlane::closed(int longest, const BitPlane& ground) const {
  return closed_over(longest, [&](int at) { return ground.words_[at]; });
}

// Each pass shortens the runs by as much as all before it, and one more.
BitPlane BitPlane::opened(int shortest) const {
  BitPlane seeds = *this;
  visit_stretches(0, [&](int first, int end) {
    uint16_t* words = seeds.words_.data();
    for (int length = 1; length < shortest; length *= 2) {
      const int step = std::min({length, shortest - length, end - first});
      for (int at = first; at < end - step; ++at) words[at] &= words[at + step];
      std::fill(words + end - step, words + end, 0);
    }
  });
  return runs_with(std::move(seeds));
}

BitPlane BitPlane::runs_with(BitPlane seeds) const {
  BitPlane found = std::move(seeds) & *this;
  visit_stretches(0, [&](int first, int end) {
    uint16_t rows = 0;
    for (int at = first; at < end; ++at)
      found.words_[at] = rows = found.words_[at] | (rows & words_[at]);
    for (int at = end - 1; at >= first; --at)
      found.words_[at] = rows = found.words_[at] | (rows & words_[at]);
  });
  return found;
}

}  // namespace headrace::motion
