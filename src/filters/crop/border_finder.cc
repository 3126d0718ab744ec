#include "filters/crop/border_finder.h"

#include <limits>
#include <numeric>

#include "filters/crop/no_signal.h"

namespace headrace::pictures {
namespace {

using Line = BorderFinder::Line;
using Lines = std::vector<Line>;

// Means over this many samples leave little of the noise.
constexpr int kStretch = 16;
constexpr double kMaxBarLevel = 13;
// NTSC's set-up, where a capture has kept it.
constexpr double kMaxBlankingLevel = 20;
constexpr double kMinContrast = 7;
// Time code, captions and signalling in the blanking.
constexpr int kMaxDataLines = 3;
constexpr int kMinGapAfterData = 6;
// A border ends in a straight edge: within so many lines, that share of a line lights up.
constexpr int kEdgeLines = 4;
constexpr double kMinEdgeShare = 0.4;
constexpr double kMaxBorderShare = 0.4;
// A wider border is a bar.
constexpr double kMaxBlankingShare = 0.04;
constexpr size_t kMaxStrips = 24;

float median_of(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// The border that some lines start with.
struct Side {
  int width = 0;
  int unlit = 0;  // the lines before the first that is lit, border or not
  int stray = 0;
  bool has_head_switching = false;
  bool is_bar = false;
  double lit_share = 0;  // just inside it
};

// Blanking fades into the picture. Its edge is where that has half its brightness.
int past_ramp(const Lines& lines, int width, double black) {
  constexpr int kMaxRamp = 6;
  if (width + 2 * kMaxRamp >= std::ssize(lines)) return width;
  const int limit = width + kMaxRamp;
  const auto is_dim = [&](int i) {
    const double here = lines[i].mean() - black;
    // The dark edge of a scene is level, and a ramp rises.
    return here < (lines[i + kMaxRamp].mean() - black) * 0.55 &&
           lines[i + 1].mean() - black > 1.15 * here;
  };
  while (width < limit && is_dim(width)) ++width;
  return width;
}

// It stops at anything that is lit, subtitles included. The first `stray` lines go in any case.
Side side_of(const Lines& lines, int stray, bool are_rows) {
  const auto count = static_cast<double>(lines.size());
  const auto limit = static_cast<int>(kMaxBorderShare * count);
  Side side{.width = stray, .stray = stray};
  if (limit <= stray + kMaxDataLines + kMinGapAfterData) return side;
  const Line& darkest = *std::ranges::min_element(
      lines.begin() + stray, lines.begin() + stray + kMaxDataLines + 1, {}, &Line::mean);
  const double level = std::max(darkest.mean(), 0.0);
  if (level > kMaxBlankingLevel) return side;
  const double noise = median_of(darkest.peaks) - darkest.mean();
  const double threshold = level + noise + std::max(kMinContrast, 1.25 * noise);
  const auto lit_share = [&](int i) {
    const std::vector<float>& peaks = lines[i].peaks;
    const auto lit = std::ranges::count_if(peaks, [&](float one) { return one > threshold; });
    return static_cast<double>(lit) / static_cast<double>(peaks.size());
  };
  const auto next_lit = [&](int i) {
    while (i < limit && lit_share(i) == 0) ++i;
    return i;
  };
  int width = side.unlit = next_lit(stray);
  const int after_data = next_lit(stray + kMaxDataLines);
  if (are_rows && after_data >= stray + kMaxDataLines + kMinGapAfterData) width = after_data;
  const bool is_bar = width - stray > kMaxBlankingShare * count;
  if (width == stray || width >= limit || (is_bar && level > kMaxBarLevel)) return side;
  // Without a straight edge it is the dark part of a scene.
  for (int i = width - 1; i < limit; ++i) {
    if (lit_share(i + kEdgeLines) - lit_share(i) < kMinEdgeShare) continue;
    side.width = are_rows || is_bar ? width : past_ramp(lines, width, level);
    side.is_bar = is_bar;
    side.lit_share = 1;
    for (int inside = width + kEdgeLines; inside < width + static_cast<int>(count) / 8; ++inside)
      side.lit_share = std::min(side.lit_share, lit_share(inside));
    break;
  }
  return side;
}

// With the lines there that are lit, and no part of the picture.
Side end_of(const Lines& rows, std::span<const Strip> strips, bool is_top) {
  const Side plain = side_of(rows, 0, true);
  const int black = plain.unlit;
  const int data = data_lines(strips, black, is_top);
  const int switching =
      is_top ? 0 : head_switching_lines(strips, black, static_cast<int>(rows.size()));
  Side side = side_of(rows, std::max(data, switching), true);
  side.has_head_switching = switching > data;
  // What has black on both sides is more likely a subtitle.
  constexpr int kMaxBlack = 2;
  return black > kMaxBlack && side.unlit > side.stray + kMaxBlack ? plain : side;
}

Lines reversed(Lines lines) {
  std::ranges::reverse(lines);
  return lines;
}

// Bars come in pairs, though subtitles may fill one. Alone, it is a night sky or a curtain.
void leave_lone_bar(Side& one, Side& other) {
  for (const auto& [side, opposite] : {std::pair(&one, other), std::pair(&other, one)}) {
    if (!side->is_bar || opposite.is_bar || opposite.unlit > opposite.stray + 1) continue;
    side->width = side->stray;
    side->is_bar = false;
  }
}

// A letterbox or a pillarbox is even, and its picture is lit from end to end.
bool are_plainly_bars(const Side& one, const Side& other) {
  constexpr double kMinLitShare = 0.8;
  return one.is_bar && other.is_bar && std::min(one.lit_share, other.lit_share) >= kMinLitShare &&
         2 * std::max(one.width, other.width) <= 3 * std::min(one.width, other.width);
}

}  // namespace

Edges Borders::edges_for(const PictureLayout& layout, bool is_progressive) const {
  const int across = std::max(2, 1 << layout.chroma_shift_x);
  const int down = is_progressive ? 2 : 2 << layout.chroma_shift_y;
  return {black.left / across * across,
          std::max(black.top / down * down, round_up(stray_top, down)),
          black.right / across * across,
          std::max(black.bottom / down * down, round_up(stray_bottom, down))};
}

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
  const auto unit = static_cast<float>(1 << (format_.video->layout.bit_depth - 8));
  bool is_blank = true;
  for (size_t first = 0; first < picture.size(); first += format_.planes[0].samples())
    is_blank = is_blank && is_featureless(picture.data() + first, format_.planes[0], unit);
  // At the edge of a black picture, a dim line of text may be all that there is.
  const float black = format_.video->has_limited_range() ? 16 : 0;
  is_blank = is_blank && std::accumulate(picture.begin(), picture.end(), 0.0) >
                             (black + kMinContrast) * unit * static_cast<double>(picture.size());
  Seen& seen = (is_blank ? blank_ : seen_)[{width, height}];
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  seen.rows.resize(height, {std::vector<float>(divide_up(width, kStretch), kLowest)});
  seen.columns.resize(width, {std::vector<float>(divide_up(height, kStretch), kLowest)});
  const auto level_of = [&](int sum, int count) {
    return static_cast<float>(sum) / (unit * static_cast<float>(count)) - black;
  };
  const auto raise = [](Line& line, int stretch, float level) {
    line.peaks[stretch] = std::max(line.peaks[stretch], level);
    line.sum += level;
    ++line.count;
  };

  // Of RGB, the brightest colour.
  std::vector<Sample> luma(picture.begin(), picture.begin() + width * height);
  for (size_t i = luma.size(); i < picture.size(); ++i)
    luma[i % luma.size()] = std::max(luma[i % luma.size()], picture[i]);
  const auto row_at = [&](int y) { return luma.data() + std::clamp(y, 0, height - 1) * width; };

  if (seen.tops.size() < kMaxStrips) {
    for (const bool is_top : {true, false}) {
      Strip& strip = (is_top ? seen.tops : seen.bottoms).emplace_back(strip_depth(height));
      for (int y = 0; y < std::ssize(strip); ++y) {
        const Sample* row = row_at(is_top ? y : height - 1 - y);
        for (int x = 0; x + 4 <= width; x += 2)
          strip[y].push_back(level_of(row[x] + row[x + 1] + row[x + 2] + row[x + 3], 4));
      }
    }
  }

  // A dropout is one line high, and would light a border up.
  std::vector<Sample> opened(luma.size());
  for (int y = 0; y < height; ++y) {
    const Sample* row = row_at(y);
    const std::array near{row_at(y - 2), row_at(y - 1), row_at(y + 1), row_at(y + 2)};
    Sample* to = opened.data() + y * width;
    for (int x = 0; x < width; ++x)
      to[x] = std::min(
          row[x], std::max(std::max(near[0][x], near[1][x]), std::max(near[2][x], near[3][x])));
  }
  // A line's last stretch overlaps the one before, so that it is as long.
  const int across = std::min(kStretch, width);
  const int down = std::min(kStretch, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; x += kStretch) {
      const Sample* first = opened.data() + y * width + std::min(x, width - across);
      raise(seen.rows[y], x / kStretch,
            level_of(std::accumulate(first, first + across, 0), across));
    }
  }
  for (int y = 0; y < height; y += kStretch) {
    std::vector<int> sums(width);
    for (int i = 0; i < down; ++i) {
      const Sample* row = opened.data() + (std::min(y, height - down) + i) * width;
      for (int x = 0; x < width; ++x) sums[x] += row[x];
    }
    for (int x = 0; x < width; ++x) raise(seen.columns[x], y / kStretch, level_of(sums[x], down));
  }
}

Borders BorderFinder::borders_in(const Seen& seen) const {
  Borders borders;
  Side top = end_of(seen.rows, seen.tops, true);
  Side bottom = end_of(reversed(seen.rows), seen.bottoms, false);
  leave_lone_bar(top, bottom);
  // Data and torn lines run through the side borders too.
  const auto sides_within = [&](int top_lines, int bottom_lines) {
    const auto rows = static_cast<int>(seen.rows.size());
    const int first = divide_up(top_lines, kStretch);
    const int end = bottom_lines > 0 ? (rows - bottom_lines) / kStretch : divide_up(rows, kStretch);
    Lines columns = seen.columns;
    for (Line& column : columns) {
      if (first < end) column.peaks = {column.peaks.begin() + first, column.peaks.begin() + end};
    }
    return std::pair(side_of(columns, 0, false), side_of(reversed(columns), 0, false));
  };
  // Blanking is there even if those were not recognised, but a bar's corner may hold a logo.
  auto [left, right] = sides_within(kStretch, std::max(bottom.stray, kStretch));
  if (left.is_bar || right.is_bar) {
    std::tie(left, right) = sides_within(std::min(top.width, kStretch),
                                         std::max(bottom.stray, std::min(bottom.width, kStretch)));
  }
  leave_lone_bar(left, right);

  const bool has_bars_across = top.is_bar || bottom.is_bar;
  borders.has_bars = has_bars_across || left.is_bar || right.is_bar;
  if (sees_only_opening_ && borders.has_bars) {
    borders.doubts_bars = has_bars_across
                              ? !are_plainly_bars(top, bottom) || left.is_bar || right.is_bar
                              : !are_plainly_bars(left, right);
    for (Side* side : {&left, &top, &right, &bottom}) {
      if (borders.doubts_bars) side->width = side->stray;
    }
  }
  borders.black = {left.width, top.width, right.width, bottom.width};
  borders.has_head_switching = bottom.has_head_switching;
  borders.stray_top = top.stray;
  borders.stray_bottom = bottom.stray;
  return borders;
}

BorderFinder::BySize BorderFinder::borders() const {
  BySize all;
  for (const auto& [size, seen] : seen_) all[size] = borders_in(seen);
  for (const auto& [size, seen] : blank_) {
    if (!all.contains(size)) all[size] = borders_in(seen);
  }
  return all;
}

}  // namespace headrace::pictures
