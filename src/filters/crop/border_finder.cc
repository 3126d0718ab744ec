#include "filters/crop/border_finder.h"

#include <limits>
#include <numeric>

namespace headrace::pictures {
namespace {

// Means over this many samples leave little of the noise.
constexpr int kStretch = 16;
constexpr float kMaxBorderLevel = 14;
constexpr float kMinContrast = 7;
// Time code, captions and signalling in the blanking.
constexpr int kMaxDataLines = 3;
constexpr int kMinGapAfterData = 6;
// A border ends in a straight edge: within so many lines, that share of a line lights up.
constexpr int kEdgeLines = 4;
constexpr double kMinEdgeShare = 0.4;
constexpr double kMaxBorderShare = 0.4;

float median_of(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Of the border that `lines` start with. It stops at anything that is lit, subtitles included.
int border_width(const std::vector<std::vector<float>>& lines, bool may_hold_data) {
  const auto limit = static_cast<int>(kMaxBorderShare * static_cast<double>(lines.size()));
  if (limit <= kMaxDataLines + kMinGapAfterData) return 0;
  float level = std::numeric_limits<float>::max();
  for (int i = 0; i <= kMaxDataLines; ++i) level = std::min(level, median_of(lines[i]));
  if (level > kMaxBorderLevel) return 0;
  const float threshold = level + kMinContrast;
  const auto lit_share = [&](int i) {
    const auto lit = std::ranges::count_if(lines[i], [&](float one) { return one > threshold; });
    return static_cast<double>(lit) / static_cast<double>(lines[i].size());
  };
  const auto next_lit = [&](int i) {
    while (i < limit && lit_share(i) == 0) ++i;
    return i;
  };
  int width = next_lit(0);
  if (may_hold_data && next_lit(kMaxDataLines) >= kMaxDataLines + kMinGapAfterData)
    width = next_lit(kMaxDataLines);
  // Without a straight edge it is the dark part of a scene.
  for (int i = std::max(width - 1, 0); i < limit && width < limit; ++i) {
    if (lit_share(i + kEdgeLines) - lit_share(i) >= kMinEdgeShare) return width;
  }
  return 0;
}

}  // namespace

Contract BorderFinder::prepare(const StreamFormat& input, Compute& /*compute*/) {
  format_ = as_video(input);
  return {.output = {.rate = input.rate}};
}

void BorderFinder::process(const Window& input, Output& /*output*/, Compute& compute) {
  const size_t planes = format_.video->layout.model == ColourModel::rgb ? 3 : 1;
  const size_t samples = planes * format_.planes[0].samples();
  for (int64_t i = 0; i < input.size(); ++i) {
    // A decoder paints what it has lost grey, and an earlier filter may leave pre-roll unmade.
    if (input.info(i).is_damaged || input.info(i).is_preroll) continue;
    if (format_.sample_type == SampleType::u8) {
      add(compute.fetch<uint8_t>(input[i], samples));
    } else {
      add(compute.fetch<uint16_t>(input[i], samples));
    }
  }
}

template <class Sample>
void BorderFinder::add(const std::vector<Sample>& picture) {
  const int width = format_.planes[0].columns;
  const int height = format_.planes[0].rows;
  Peaks& peaks = peaks_[{width, height}];
  peaks.rows.resize(height, std::vector<float>(divide_up(width, kStretch)));
  peaks.columns.resize(width, std::vector<float>(divide_up(height, kStretch)));
  const auto unit = static_cast<float>(1 << (format_.video->layout.bit_depth - 8));
  const float black = format_.video->has_limited_range() ? 16 : 0;
  const auto raise = [&](float& peak, int sum, int count) {
    peak = std::max(peak, static_cast<float>(sum) / (unit * static_cast<float>(count)) - black);
  };
  // A line's last stretch overlaps the one before, so that it is as long.
  const int across = std::min(kStretch, width);
  const int down = std::min(kStretch, height);
  for (size_t start = 0; start < picture.size(); start += format_.planes[0].samples()) {
    const Sample* plane = picture.data() + start;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; x += kStretch) {
        const Sample* first = plane + y * width + std::min(x, width - across);
        raise(peaks.rows[y][x / kStretch], std::accumulate(first, first + across, 0), across);
      }
    }
    for (int y = 0; y < height; y += kStretch) {
      std::vector<int> sums(width);
      for (int i = 0; i < down; ++i) {
        const Sample* row = plane + (std::min(y, height - down) + i) * width;
        for (int x = 0; x < width; ++x) sums[x] += row[x];
      }
      for (int x = 0; x < width; ++x) raise(peaks.columns[x][y / kStretch], sums[x], down);
    }
  }
}

std::optional<Edges> BorderFinder::edges_for(const PictureLayout& layout) const {
  const auto found = peaks_.find({layout.width, layout.height});
  if (found == peaks_.end()) return std::nullopt;
  Peaks peaks = found->second;
  const auto both_ends = [](Lines& lines, bool may_hold_data) {
    const int first = border_width(lines, may_hold_data);
    std::ranges::reverse(lines);
    return std::pair(first, border_width(lines, may_hold_data));
  };
  const auto [top, bottom] = both_ends(peaks.rows, true);
  // Data lines run through the side borders too.
  for (std::vector<float>& column : peaks.columns) {
    if (column.size() < 3) break;
    if (bottom > 0) column.pop_back();
    if (top > 0) column.erase(column.begin());
  }
  const auto [left, right] = both_ends(peaks.columns, false);
  const int across = std::max(2, 1 << layout.chroma_shift_x);
  const int down = 2 << layout.chroma_shift_y;
  return Edges{left / across * across, top / down * down, right / across * across,
               bottom / down * down};
}

}  // namespace headrace::pictures
