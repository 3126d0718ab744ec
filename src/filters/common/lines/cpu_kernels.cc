#include <algorithm>
#include <array>
#include <cstring>

#include "filters/common/lines/line_store.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/common/lines/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::lines::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE void narrow_line(const uint16_t* from, int columns, int extra_bits, uint8_t* to) {
  const hn::CappedTag<uint16_t, 32> words;
  const hn::Rebind<uint8_t, decltype(words)> bytes;
  const auto lanes = static_cast<int>(hn::Lanes(words));
  int x = 0;
  for (; x + lanes <= columns; x += lanes) {
    const auto values = hn::ShiftRightSame(hn::LoadU(words, from + x), extra_bits);
    hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(hn::RebindToSigned<decltype(words)>(), values)),
               bytes, to + x);
  }
  for (; x < columns; ++x) to[x] = static_cast<uint8_t>(std::min(from[x] >> extra_bits, 255));
}

// It fills the padding too.
HWY_INLINE void copy_line(const std::byte* from, int columns, const LineCopying& copying,
                          uint8_t* to) {
  if (copying.extra_bits > 0) {
    narrow_line(reinterpret_cast<const uint16_t*>(from), columns, copying.extra_bits, to);
  } else {
    std::memcpy(to, from, columns);
  }
  std::memset(to - kLineMargin, to[0], kLineMargin);
  std::memset(to + columns, to[columns - 1], copying.ring.pitch - kLineMargin - columns);
}

HWY_INLINE void smooth_line(const uint8_t* from, int pitch, uint8_t* to) {
  const hn::CappedTag<uint8_t, kLineMargin> bytes;
  for (int x = 0; x < pitch; x += static_cast<int>(hn::Lanes(bytes))) {
    const auto sides =
        hn::AverageRound(hn::LoadU(bytes, from + x - 1), hn::LoadU(bytes, from + x + 1));
    hn::StoreU(hn::AverageRound(sides, hn::LoadU(bytes, from + x)), bytes, to + x);
  }
}

}  // namespace

void copy_lines(const CpuTask& task) {
  const auto copying = task.parameters_as<LineCopying>();
  const int pitch = copying.ring.pitch;
  alignas(kLineMargin) std::array<uint8_t, kMaxPictureSide + 4 * kLineMargin> scratch;
  uint8_t* sharp = scratch.data() + kLineMargin;
  for (auto item = static_cast<int>(task.first_row); item < static_cast<int>(task.end_row);
       ++item) {
    const int frame = item / copying.rows;
    const int row = item % copying.rows;
    const int columns = row < copying.height ? copying.width : copying.chroma_width;
    const int first =
        std::min(row, copying.height) * copying.width + std::max(row - copying.height, 0) * columns;
    const std::byte* from =
        task.buffers[0] + frame * copying.stride + (copying.extra_bits > 0 ? 2 * first : first);
    auto* to = reinterpret_cast<uint8_t*>(task.buffers[1]) + LINE_OFFSET(copying.ring, frame, row);
    copy_line(from, columns, copying, copying.smooths != 0 ? sharp + kLineMargin : to);
    if (copying.smooths == 0) continue;
    sharp[-1] = sharp[0];
    sharp[pitch] = sharp[pitch - 1];
    smooth_line(sharp, pitch, to - kLineMargin);
  }
}

}  // namespace headrace::lines::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::lines {

HWY_EXPORT(copy_lines);

void copy_lines_on_cpu(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(copy_lines)(task); }

}  // namespace headrace::lines
#endif
