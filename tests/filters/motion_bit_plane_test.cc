#include <gmock/gmock.h>

#include "filters/motion/bit_plane.h"

namespace headrace::test {
namespace {

using motion::BitPlane;

BitPlane plane_with(std::initializer_list<Box> boxes) {
  constexpr int kColumns = 48;
  BitPlane outside(std::vector<uint16_t>(size_t{2} * kColumns, 0xFFFF), kColumns);
  for (const Box box : boxes) outside.clear(box);
  return ~outside;
}

void expect_shapes(const BitPlane& plane, std::initializer_list<Box> boxes) {
  EXPECT_THAT(plane.shapes(), testing::UnorderedElementsAreArray(boxes));
  for (const Box box : boxes) EXPECT_EQ(plane.count_in(box), box.area());
}

TEST(MotionBitPlane, Transposes) {
  expect_shapes(plane_with({{3, 9, 40, 11}, {47, 31, 1, 1}}).transposed(),
                {{9, 3, 11, 40}, {31, 47, 1, 1}});
}

TEST(MotionBitPlane, ClosesShortGapsButNotToTheSides) {
  const BitPlane plane = plane_with({{1, 14, 2, 4}, {8, 14, 2, 4}, {16, 14, 30, 4}});
  expect_shapes(plane.closed(5), {{1, 14, 9, 4}, {16, 14, 30, 4}});
  expect_shapes(plane.closed(9, plane_with({{4, 0, 44, 32}})), {{1, 14, 2, 4}, {8, 14, 38, 4}});
}

TEST(MotionBitPlane, KeepsLongRunsOrThoseWithSeeds) {
  const BitPlane plane = plane_with({{0, 2, 6, 20}, {10, 2, 7, 20}, {42, 2, 6, 20}});
  expect_shapes(plane.opened(7), {{10, 2, 7, 20}});
  expect_shapes(plane.runs_with(plane_with({{44, 0, 1, 5}})), {{42, 2, 6, 3}});
}

}  // namespace
}  // namespace headrace::test
