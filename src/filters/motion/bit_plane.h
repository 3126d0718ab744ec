#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/box.h"

namespace headrace::motion {

// A binary picture as the kernels hold one: each word has sixteen rows of a column. Its morphology
// works along rows, and transposed() turns that to columns.
class BitPlane {
 public:
  // The columns are a multiple of sixteen.
  BitPlane(std::span<const uint16_t> words, int columns)
      : columns_(columns), words_(words.begin(), words.end()) {}

  std::span<const uint16_t> words() const { return words_; }
  bool is_empty() const;
  int64_t count_in(Box box) const;
  void clear(Box box);
  // The boxes of its connected shapes.
  std::vector<Box> shapes() const;

  friend BitPlane operator&(BitPlane a, const BitPlane& b);
  friend BitPlane operator|(BitPlane a, const BitPlane& b);
  friend BitPlane operator~(BitPlane a);

  BitPlane transposed() const;
  // With the gaps of up to `longest` filled, all of them or those that lie wholly in `ground`.
  BitPlane closed(int longest) const;
  BitPlane closed(int longest, const BitPlane& ground) const;
  // Without the runs that are shorter than this.
  BitPlane opened(int shortest) const;
  // The runs that have a pixel of `seeds`.
  BitPlane runs_with(BitPlane seeds) const;

 private:
  BitPlane(int columns, size_t words) : columns_(columns), words_(words) {}

  int rows() const;
  // Calls `visit(index, bits)` for the words in the box, with the bits that are.
  template <class Visit>
  void visit_box(Box box, Visit visit) const;
  template <class Visit>
  void visit_stretches(int reach, Visit visit) const;
  template <class Ground>
  BitPlane closed_over(int longest, Ground ground_at) const;

  int columns_;
  std::vector<uint16_t> words_;
};

}  // namespace headrace::motion
