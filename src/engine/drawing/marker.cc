#include "engine/drawing/marker.h"

#include <cmath>

namespace headrace::pictures {

Marker::Marker(std::span<std::byte> samples, const StreamFormat& format)
    : samples_(samples), format_(format), line_width_(1 + format.planes.front().rows / 500) {}

void Marker::outline(Box box, std::string_view label, Colour colour) {
  const int line = std::max(line_width_, 2);
  const Box outer{box.left - line, box.top - line, box.width + 2 * line, box.height + 2 * line};
  for (const Box side :
       {Box{outer.left, outer.top, outer.width, line},
        Box{outer.left, box.bottom(), outer.width, line},
        Box{outer.left, box.top, line, box.height}, Box{box.right(), box.top, line, box.height}})
    fill(side, colour);
  write_on_plate(label, outer.left, outer.top, 4 + 3 * line_width_, {0, 0, 0}, colour);
}

void Marker::caption(std::string_view text) {
  write_on_plate(text, 0, format_.planes.front().rows, 3 + 6 * line_width_, {255, 255, 255},
                 {0, 0, 0});
}

void Marker::write_on_plate(std::string_view text, int left, int bottom, double height, Colour ink,
                            Colour plate) {
  const Lettering letters = draw_letters(text, height);
  const auto [width, rows] = letters.size;
  left = std::max(left, 0);
  const int top = std::max(bottom - rows, 0);
  fill({left, top, width + line_width_, rows}, plate);
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < width; ++x) {
      if (const float cover = letters.cover[y * width + x]; cover > 0)
        fill({left + line_width_ + x, top + y + line_width_ - 1, 1, 1}, ink, cover);
    }
  }
}

void Marker::fill(Box box, Colour colour, double cover) {
  const PictureLayout& layout = format_.video->layout;
  for (size_t plane = 0; plane < (layout.model == ColourModel::grey ? 1 : 3); ++plane) {
    const Plane size = format_.planes[plane];
    const int shift_x = plane == 0 ? 0 : layout.chroma_shift_x;
    const int shift_y = plane == 0 ? 0 : layout.chroma_shift_y;
    const int left = std::max(box.left, 0) >> shift_x;
    const int right = std::min(((box.right() - 1) >> shift_x) + 1, size.columns);
    const int bottom = std::min(((box.bottom() - 1) >> shift_y) + 1, size.rows);
    const double value = sample_for(colour, plane);
    const auto paint = [&]<class Sample>(Sample* first) {
      for (int y = std::max(box.top, 0) >> shift_y; y < bottom; ++y) {
        Sample* row = first + static_cast<size_t>(y) * size.columns;
        for (int x = left; x < right; ++x)
          row[x] = static_cast<Sample>(std::lrint(row[x] + (value - row[x]) * cover));
      }
    };
    std::byte* first = samples_.data() + format_.plane_offset(plane);
    if (layout.bit_depth > 8) {
      paint(reinterpret_cast<uint16_t*>(first));
    } else {
      paint(reinterpret_cast<uint8_t*>(first));
    }
  }
}

// By BT.601 and in the limited range, which looks near enough in any other.
double Marker::sample_for(Colour colour, size_t plane) const {
  const auto [red, green, blue] = colour;
  const double luma = 0.299 * red + 0.587 * green + 0.114 * blue;
  const PictureLayout& layout = format_.video->layout;
  const std::array<double, 3> yuv{16 + 0.859 * luma, 128 + 0.496 * (blue - luma),
                                  128 + 0.627 * (red - luma)};
  const std::array<uint8_t, 3> gbr{green, blue, red};
  return (layout.model == ColourModel::rgb ? gbr.at(plane) : yuv.at(plane)) *
         (1 << (layout.bit_depth - 8));
}

}  // namespace headrace::pictures
