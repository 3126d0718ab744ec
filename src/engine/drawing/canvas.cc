#include "engine/drawing/canvas.h"

#include <algorithm>
#include <cmath>

namespace headrace::pictures {
namespace {

// The colour that each plane of a picture holds.
constexpr std::array<size_t, 3> kPlaneColours{1, 2, 0};

Colour colour_among(const std::array<Colour, 6>& stops, double level) {
  const double place = (level > 0 ? std::min(level, 1.0) : 0) * (stops.size() - 1);
  const size_t stop = std::min(static_cast<size_t>(place), stops.size() - 2);
  Colour colour{};
  for (size_t i = 0; i < colour.size(); ++i)
    colour[i] = static_cast<uint8_t>(std::lround(
        std::lerp(stops[stop][i], stops[stop + 1][i], place - static_cast<double>(stop))));
  return colour;
}

}  // namespace

StreamFormat Canvas::format(Rational rate) const {
  return make_video_format({.layout = {size_.columns, size_.rows, ColourModel::rgb},
                            .pixel_aspect = {1, 1},
                            .range = ColourRange::full},
                           rate);
}

void Canvas::fill(Box box, Colour colour) {
  const int left = std::clamp(box.left, 0, size_.columns);
  const int width = std::clamp(box.right(), left, size_.columns) - left;
  for (size_t plane = 0; plane < 3; ++plane) {
    for (int y = std::max(box.top, 0); y < std::min(box.bottom(), size_.rows); ++y)
      std::fill_n(planes_.data() + plane * size_.samples() + y * size_.columns + left, width,
                  colour[kPlaneColours[plane]]);
  }
}

void Canvas::paste(Box box, std::span<const Colour> pixels) {
  for (size_t plane = 0; plane < 3; ++plane) {
    for (int y = 0; y < box.height; ++y) {
      uint8_t* row = &planes_[plane * size_.samples() + (box.top + y) * size_.columns + box.left];
      for (int x = 0; x < box.width; ++x) row[x] = pixels[y * box.width + x][kPlaneColours[plane]];
    }
  }
}

void Canvas::blend(int x, int y, Colour colour, double cover) {
  if (x < 0 || y < 0 || x >= size_.columns || y >= size_.rows) return;
  for (size_t plane = 0; plane < 3; ++plane) {
    uint8_t& sample = planes_[plane * size_.samples() + y * size_.columns + x];
    sample =
        static_cast<uint8_t>(std::lround(std::lerp(sample, colour[kPlaneColours[plane]], cover)));
  }
}

void Canvas::write(std::string_view text, double x, double y, Align align, double height,
                   Colour colour) {
  const Lettering letters = draw_letters(text, height);
  const int before = align == Align::left    ? 0
                     : align == Align::right ? letters.size.columns
                                             : letters.size.columns / 2;
  const int left = static_cast<int>(std::lround(x)) - before;
  const int top = static_cast<int>(std::lround(y)) - letters.middle;
  for (int row = 0; row < letters.size.rows; ++row) {
    for (int column = 0; column < letters.size.columns; ++column) {
      if (const float cover = letters.cover[row * letters.size.columns + column]; cover > 0)
        blend(left + column, top + row, colour, cover);
    }
  }
}

Colour heat_colour(double level) {
  constexpr std::array<Colour, 6> kStops{{{12, 12, 36},
                                          {32, 52, 130},
                                          {16, 122, 160},
                                          {56, 184, 128},
                                          {226, 214, 64},
                                          {255, 250, 226}}};
  return colour_among(kStops, level);
}

Colour rainbow_colour(double level) {
  constexpr std::array<Colour, 6> kStops{{{40, 60, 220},
                                          {20, 170, 235},
                                          {40, 205, 90},
                                          {245, 230, 30},
                                          {250, 135, 20},
                                          {220, 20, 30}}};
  return colour_among(kStops, level);
}

}  // namespace headrace::pictures
