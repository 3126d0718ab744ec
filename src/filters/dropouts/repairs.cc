#include "filters/dropouts/repairs.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace headrace::dropouts {
namespace {

struct Damage {
  int row;
  int start;
  int sure_end;
  int end;
};

// In order of rows and columns.
std::vector<Damage> without_overlaps(std::vector<Damage> all) {
  std::ranges::sort(all, {}, [](const Damage& one) { return std::pair(one.row, one.start); });
  std::vector<Damage> joined;
  for (const Damage& one : all) {
    if (joined.empty() || joined.back().row != one.row || joined.back().end < one.start) {
      joined.push_back(one);
      continue;
    }
    if (one.sure_end > one.start)
      joined.back().sure_end = std::max(joined.back().sure_end, one.sure_end);
    joined.back().end = std::max(joined.back().end, one.end);
  }
  return joined;
}

// Cuts each where its nearest sound lines change.
void add_repairs(const std::vector<Damage>& all, int plane, int rows,
                 std::vector<Repair>& repairs) {
  constexpr int kFarthest = 8;
  for (const Damage& one : all) {
    const auto first = std::ranges::lower_bound(all, one.row - kFarthest, {}, &Damage::row);
    const auto last = std::ranges::upper_bound(all, one.row + kFarthest, {}, &Damage::row);
    for (int x = one.start; x < one.end; x += kPiece) {
      const int end = std::min<int>(x + kPiece, one.end);
      const auto is_damaged = [&](int offset) {
        return std::any_of(first, last, [&](const Damage& other) {
          return other.row == one.row + offset && other.start < end && other.end > x;
        });
      };
      const auto nearest_sound = [&](int step) {
        for (int offset = step; std::abs(offset) <= kFarthest; offset += step) {
          if (one.row + offset < 0 || one.row + offset >= rows) break;
          if (!is_damaged(offset)) return offset;
        }
        return 0;
      };
      const int above = nearest_sound(-2);
      const int below = nearest_sound(2);
      if (above == 0 && below == 0) continue;
      const Repair repair{.row = static_cast<short>(one.row),
                          .start = static_cast<short>(x),
                          .sure_end = static_cast<short>(one.sure_end),
                          .end = static_cast<short>(end),
                          .plane = static_cast<uint8_t>(plane),
                          .has_other_field = !is_damaged(-1) && !is_damaged(1),
                          .above = static_cast<int8_t>(above != 0 ? above : below),
                          .below = static_cast<int8_t>(below != 0 ? below : above)};
      const auto kind = [](const Repair& r) {
        return std::tie(r.row, r.plane, r.has_other_field, r.above, r.below);
      };
      if (x > one.start && !repairs.empty() && repairs.back().end == x &&
          kind(repairs.back()) == kind(repair)) {
        repairs.back().end = repair.end;
      } else {
        repairs.push_back(repair);
      }
    }
  }
}

}  // namespace

std::vector<Repair> plan_repairs(const std::vector<Dropout>& dropouts, const StreamFormat& format,
                                 const PictureLayout& layout, Scan scan) {
  std::vector<Repair> repairs;
  for (int plane = 0; plane < (layout.model == ColourModel::grey ? 1 : 3); ++plane) {
    const Plane size = format.planes[plane];
    const bool is_chroma = plane > 0 && layout.model == ColourModel::yuv;
    const int across = is_chroma ? layout.chroma_shift_x : 0;
    const int down = is_chroma ? layout.chroma_shift_y : 0;
    std::vector<Damage> damage;
    for (const Dropout& one : dropouts) {
      // A tail fades below what can be traced.
      const int tail = 4 + (one.end - one.start) / 4;
      const int row = scan == Scan::progressive ? one.row >> down
                                                : (one.row >> (down + 1) << 1) + (one.row & 1);
      const int start = std::max(one.start - 1, 0) >> across;
      damage.push_back({std::min(row, size.rows - 1), start, is_chroma ? start : one.end,
                        std::min(divide_up(one.end + tail, 1 << across), size.columns)});
    }
    add_repairs(without_overlaps(std::move(damage)), plane, size.rows, repairs);
  }
  return repairs;
}

}  // namespace headrace::dropouts
