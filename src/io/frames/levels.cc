#include "io/frames/levels.h"

#include <fmt/format.h>

#include "base/arithmetic.h"

namespace headrace::frames {

void note_levels(Levels levels, Notices& notices) {
  notices.note(
      fmt::format("the pictures show {:.6g} as black and {:.6g} as white; --range sets that",
                  levels.black, levels.white));
}

std::optional<Levels> implied_levels(SampleType type, const std::optional<VideoFormat>& original,
                                     Notices& notices) {
  if (original && original->layout.bit_depth == 8) {
    const Levels levels = original->has_limited_range() ? Levels{16, 235} : Levels();
    note_levels(levels, notices);
    return levels;
  }
  return type == SampleType::u8 ? std::optional(Levels()) : std::nullopt;
}

size_t LevelFinder::frames_wanted(size_t frame_bytes) {
  constexpr size_t kMaxFrames = 16;
  constexpr size_t kEnoughBytes = size_t{64} << 20;
  return std::min(kMaxFrames, divide_up(kEnoughBytes, frame_bytes));
}

// A thousandth at each end is left out, so that hot pixels do not darken the rest.
Levels LevelFinder::levels() {
  if (samples_.empty()) return {};
  const auto ranked = [&](size_t rank) {
    std::ranges::nth_element(samples_, samples_.begin() + static_cast<ptrdiff_t>(rank));
    return samples_[rank];
  };
  for (const size_t margin : {samples_.size() / 1000, size_t{0}}) {
    const Levels levels{ranked(margin), ranked(samples_.size() - 1 - margin)};
    if (levels.black < levels.white) return levels;
  }
  return {samples_.front(), samples_.front() + std::max(1.0, std::abs(samples_.front()))};
}

}  // namespace headrace::frames
