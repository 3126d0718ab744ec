#include "filters/beam/drawing/map_panel.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace headrace::beam {
namespace {

using namespace pictures;

constexpr Colour kMarkWhite{255, 255, 255};
constexpr Colour kBeyondPhoto{222, 222, 222};
constexpr int kTickLength = 5;

struct Tick {
  double share;  // of the way from the low end to the high
  std::string label;
};

// At round numbers, no closer than `spacing` of the whole.
std::vector<Tick> ticks_between(double low, double high, double spacing) {
  const double step = pictures::round_step((high - low) * spacing);
  const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9)));
  std::vector<Tick> ticks;
  for (auto n = static_cast<int64_t>(std::ceil(low / step)); static_cast<double>(n) * step <= high;
       ++n) {
    const double value = static_cast<double>(n) * step;
    ticks.push_back({(value - low) / (high - low), fmt::format("{:.{}f}", value, decimals)});
  }
  return ticks;
}

std::vector<Tick> ticks_on(const Axis& axis, double low, double high, double spacing) {
  if (axis.count == 1) return {{0.5, fmt::format("{:g}", axis.first)}};
  return ticks_between(low, high, spacing);
}

// Each point is the middle of its cell. A photo is shown whole, and so is the grid.
Extent view_of(const LevelPlot& plot) {
  const Grid grid{plot.x, plot.y};
  if (!plot.backdrop) return extent_of(grid, 0.5);
  const Extent mapped = extent_of(grid);
  const Extent& photo = plot.backdrop->extent;
  return {std::min(mapped.x_min, photo.x_min), std::max(mapped.x_max, photo.x_max),
          std::min(mapped.y_min, photo.y_min), std::max(mapped.y_max, photo.y_max)};
}

double share_along(double place, double low, double high) {
  return high > low ? (place - low) / (high - low) : 0.5;
}

void label(Canvas& canvas, std::string_view text, double x, double y, Align align) {
  canvas.write(text, x, y, align, kMapText, kMapInk);
}

}  // namespace

Plane MapPanel::size_for(const LevelPlot& plot, int longest) {
  const auto at_least = [](int least, double pixels) {
    return std::max(least, static_cast<int>(std::lround(pixels)));
  };
  if (const std::optional<Backdrop>& backdrop = plot.backdrop) {
    const Extent view = view_of(plot);
    const double aspect = backdrop->photo->aspect() * view.width() / backdrop->extent.width() *
                          backdrop->extent.height() / view.height();
    return {at_least(2, longest * std::min(aspect, 1.0)),
            at_least(2, longest / std::max(aspect, 1.0))};
  }
  // Cells are square, unless that would leave a sliver.
  const double exact = 1.0 * longest / std::max(plot.x.count, plot.y.count);
  const double cell = exact >= 3 && !plot.has_panels() ? std::floor(exact) : exact;
  return {at_least(160, plot.x.count * cell), at_least(160, plot.y.count * cell)};
}

MapPanel::MapPanel(const LevelPlot& plot, Box box) : plot_(plot), box_(box), view_(view_of(plot)) {
  if (plot.backdrop) photo_box_ = box_of(plot.backdrop->extent);
}

double MapPanel::column_of(double x) const {
  const double share = std::clamp(share_along(x, view_.x_min, view_.x_max), 0.0, 1.0);
  return box_.left + (plot_.is_from_behind ? 1 - share : share) * box_.width;
}

double MapPanel::row_of(double y) const {
  return box_.bottom() -
         std::clamp(share_along(y, view_.y_min, view_.y_max), 0.0, 1.0) * box_.height;
}

// It has a pixel at least, and lies within the panel.
Box MapPanel::box_of(const Extent& extent) const {
  const auto pixels = [](double one, double other, int end) {
    // Halves must round alike in every panel, since they share a photo.
    const auto nearest = [](double place) {
      return static_cast<int>(std::floor(place + 0.500001));
    };
    const int first = std::min(nearest(std::min(one, other)), end - 1);
    return std::pair(first, std::max(nearest(std::max(one, other)) - first, 1));
  };
  const auto [left, width] = pixels(column_of(extent.x_min), column_of(extent.x_max), box_.right());
  const auto [top, height] = pixels(row_of(extent.y_min), row_of(extent.y_max), box_.bottom());
  return {left, top, width, height};
}

Colour MapPanel::colour_of(double share) const {
  return plot_.backdrop ? rainbow_colour(share) : heat_colour(share);
}

void MapPanel::draw_frame(Canvas& canvas, double top) const {
  draw_axes(canvas);
  draw_scale(canvas, top);
}

void MapPanel::draw_axes(Canvas& canvas) const {
  for (const Tick& tick : ticks_on(plot_.x, view_.x_min, view_.x_max, 48.0 / box_.width)) {
    const double share = plot_.is_from_behind ? 1 - tick.share : tick.share;
    const int x = box_.left + static_cast<int>(share * (box_.width - 1));
    canvas.fill({x, box_.bottom(), 1, kTickLength}, kMapInk);
    label(canvas, tick.label, x, box_.bottom() + 17, Align::centre);
  }
  const double row_pitch = is_alone() || box_.height > 300 ? 48 : 28;
  for (const Tick& tick : ticks_on(plot_.y, view_.y_min, view_.y_max, row_pitch / box_.height)) {
    const int y = box_.bottom() - 1 - static_cast<int>(tick.share * (box_.height - 1));
    canvas.fill({box_.left - kTickLength, y, kTickLength, 1}, kMapInk);
    label(canvas, tick.label, box_.left - 9, y, Align::right);
  }
  label(canvas, "y (m)", box_.left - 18, box_.top - 18, Align::right);
}

void MapPanel::draw_scale(Canvas& canvas, double top) const {
  const Box bar{box_.right() + (is_alone() ? 22 : 10), box_.top, is_alone() ? 18 : 12, box_.height};
  for (int row = 0; row < bar.height; ++row)
    canvas.fill({bar.left, bar.top + row, bar.width, 1}, colour_of(1 - row / (bar.height - 1.0)));
  for (const Tick& tick : ticks_between(top - plot_.range, top, 40.0 / bar.height)) {
    const int y = bar.bottom() - 1 - static_cast<int>(tick.share * (bar.height - 1));
    canvas.fill({bar.right(), y, kTickLength, 1}, kMapInk);
    label(canvas, tick.label, bar.right() + 9, y, Align::left);
  }
  label(canvas, plot_.unit, bar.left + bar.width / 2.0 + (is_alone() ? 0 : 12), bar.top - 14,
        Align::centre);
}

// Where cells are smaller than pixels, the highest shows, so that no source is lost.
std::vector<float> MapPanel::as_cells(std::span<const float> map) const {
  const auto cover = [](int index, int count, int pixels) {
    const auto edge = [&](int64_t at) { return static_cast<int>(at * pixels / count); };
    return std::pair(edge(index), std::max(edge(index + 1), edge(index) + 1));
  };
  std::vector<float> values(box_.area());
  for (int column = 0; column < plot_.x.count; ++column) {
    const int i = plot_.is_from_behind ? plot_.x.count - 1 - column : column;
    const auto [left, right] = cover(column, plot_.x.count, box_.width);
    for (int j = 0; j < plot_.y.count; ++j) {
      const auto [low, high] = cover(j, plot_.y.count, box_.height);
      for (int y = box_.height - high; y < box_.height - low; ++y) {
        for (float& value : std::span(values).subspan(y * box_.width + left, right - left))
          value = std::max(value, map[i * plot_.y.count + j]);
      }
    }
  }
  return values;
}

// Each point also marks the pixels round it, so that no source is lost.
std::vector<float> MapPanel::interpolated(std::span<const float> map) const {
  const Box mapped = box_of(extent_of({plot_.x, plot_.y}));
  const int rows = plot_.y.count;
  const auto between = [](int pixel, int pixels, int count, bool is_reversed) {
    const double share = (pixel + 0.5) / pixels;
    const double place = (is_reversed ? 1 - share : share) * (count - 1);
    return std::pair(static_cast<int>(place), static_cast<float>(place - std::floor(place)));
  };
  std::vector<float> values(box_.area());
  const auto at = [&](int x, int y) -> float& {
    return values[(y - box_.top) * box_.width + x - box_.left];
  };
  for (int y = 0; y < mapped.height; ++y) {
    const auto [j, up] = between(y, mapped.height, rows, true);
    for (int x = 0; x < mapped.width; ++x) {
      const auto [i, along] = between(x, mapped.width, plot_.x.count, plot_.is_from_behind);
      const float* low = &map[i * rows + j];
      at(mapped.left + x, mapped.top + y) =
          std::lerp(std::lerp(low[0], low[1], up), std::lerp(low[rows], low[rows + 1], up), along);
    }
  }
  const int reach = plot_.has_point_sources ? std::max(box_.width, box_.height) / 120 + 2 : 1;
  for (int point = 0; point < std::ssize(map); ++point) {
    if (map[point] <= 0) continue;
    const auto column = static_cast<int>(column_of(plot_.x.at(point / rows)));
    const auto row = static_cast<int>(row_of(plot_.y.at(point % rows)));
    for (int y = std::max(row - reach, mapped.top); y <= std::min(row + reach, mapped.bottom() - 1);
         ++y) {
      const auto half = static_cast<int>(std::sqrt(reach * (reach + 1) - (y - row) * (y - row)));
      for (int x = std::max(column - half, mapped.left);
           x <= std::min(column + half, mapped.right() - 1); ++x)
        at(x, y) = std::max(at(x, y), map[point]);
    }
  }
  return values;
}

void MapPanel::set_map(std::span<const float> map, double top) {
  const std::vector<float> values = plot_.backdrop ? interpolated(map) : as_cells(map);
  colours_.resize(values.size());
  covers_.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (i > 0 && values[i] == values[i - 1]) {
      colours_[i] = colours_[i - 1];
      covers_[i] = covers_[i - 1];
      continue;
    }
    const double share = 1 + (10 * std::log10(values[i] / plot_.reference) - top) / plot_.range;
    colours_[i] = colour_of(share);
    // The scene shows through all of the map, which fades out at the bottom of its scale.
    covers_[i] =
        share > 0 ? static_cast<float>(std::min({10 * share, 0.45 + 0.3 * share, 0.75})) : 0;
  }
}

void MapPanel::draw_map(Canvas& canvas, std::span<const Colour> photo) const {
  if (plot_.backdrop) {
    canvas.fill(box_, kBeyondPhoto);
    canvas.paste(photo_box_, photo);
    for (int i = 0; i < std::ssize(covers_); ++i) {
      if (covers_[i] > 0)
        canvas.blend(box_.left + i % box_.width, box_.top + i / box_.width, colours_[i],
                     covers_[i]);
    }
    draw_grid_edge(canvas);
  } else {
    canvas.paste(box_, colours_);
  }
  for (const Sector& sector : plot_.sectors) draw_sector(canvas, sector);
  std::vector<Box> taken;
  for (size_t sector = 0; sector < plot_.sectors.size(); ++sector) draw_name(canvas, sector, taken);
}

// It tells what was not mapped from what is quiet.
void MapPanel::draw_grid_edge(Canvas& canvas) const {
  const Box edge = box_of(extent_of({plot_.x, plot_.y}));
  if (edge == box_) return;
  const auto dot = [&](int x, int y) {
    canvas.blend(x, y, (x + y) / 5 % 2 == 0 ? kMarkWhite : kMapInk, 0.7);
  };
  for (int x = edge.left; x < edge.right(); ++x) {
    dot(x, edge.top);
    dot(x, edge.bottom() - 1);
  }
  for (int y = edge.top; y < edge.bottom(); ++y) {
    dot(edge.left, y);
    dot(edge.right() - 1, y);
  }
}

// White with a dark edge, which shows on any colour.
void MapPanel::draw_sector(Canvas& canvas, const Sector& sector) const {
  constexpr int kCircleSides = 72;
  const Extent& extent = sector.extent;
  std::vector<Spot> corners;
  const auto add = [&](double x, double y) {
    const auto inside = [](double place, int first, int end) {
      return std::max(std::min(place - 0.5, end - 3.0), first + 2.0);
    };
    corners.push_back({inside(column_of(x), box_.left, box_.right()),
                       inside(row_of(y), box_.top, box_.bottom())});
  };
  if (sector.is_circle) {
    for (int i = 0; i < kCircleSides; ++i) {
      const double angle = 2 * std::numbers::pi * i / kCircleSides;
      add(extent.x_middle() + extent.width() / 2 * std::cos(angle),
          extent.y_middle() + extent.height() / 2 * std::sin(angle));
    }
  } else {
    add(extent.x_min, extent.y_min);
    add(extent.x_max, extent.y_min);
    add(extent.x_max, extent.y_max);
    add(extent.x_min, extent.y_max);
  }
  for (const auto& [radius, colour] : {std::pair(1.5, kMapInk), std::pair(0.8, kMarkWhite)}) {
    for (size_t i = 0; i < corners.size(); ++i)
      draw_stroke(canvas, corners[i], corners[(i + 1) % corners.size()], radius, colour);
  }
}

// In the colour of its curve. It is above the sector, or below if that place is taken.
void MapPanel::draw_name(Canvas& canvas, size_t sector, std::vector<Box>& taken) const {
  const std::string& name = plot_.sectors[sector].name;
  const double height = box_.width < 400 ? kMapText - 2 : kMapText;
  const Box outline = box_of(plot_.sectors[sector].extent);
  Box tag{0, 0, text_width(name, height) + 4, static_cast<int>(height) + 8};
  tag.left =
      std::max(std::min(outline.left + (outline.width - tag.width) / 2, box_.right() - tag.width),
               box_.left);
  for (const int top : {outline.top - tag.height - 3, outline.bottom() + 3, outline.top + 4}) {
    tag.top = top;
    const auto overlaps = [&](Box other) { return shared_area(tag, other) > 0; };
    if (top >= box_.top && tag.bottom() <= box_.bottom() && std::ranges::none_of(taken, overlaps))
      break;
  }
  taken.push_back(tag);
  canvas.fill(tag, curve_colour(sector));
  canvas.write(name, tag.left + 2, tag.top + tag.height / 2.0 - 1, Align::left, height,
               sector / kCurveColours % 2 == 0 ? kMarkWhite : kMapInk);
}

}  // namespace headrace::beam
