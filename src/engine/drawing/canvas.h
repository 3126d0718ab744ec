#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "base/box.h"
#include "engine/format.h"

namespace headrace::pictures {

using Colour = std::array<uint8_t, 3>;  // red, green, blue

// How much of each pixel a line of text covers, from 0 to 1.
struct Lettering {
  Plane size;
  int middle = 0;  // the row halfway up the capitals
  std::vector<float> cover;
};

// ASCII in DejaVu Sans, with a blank for any other byte. Thread-safe.
Lettering draw_letters(std::string_view text, double capital_height);

inline int text_width(std::string_view text, double capital_height) {
  return draw_letters(text, capital_height).size.columns;
}

enum class Align { left, centre, right };

// A picture to draw on. What falls outside it is left out.
class Canvas {
 public:
  explicit Canvas(Plane size) : size_(size), planes_(3 * size.samples()) {}

  // Planar 8-bit RGB.
  StreamFormat format(Rational rate) const;
  std::span<const std::byte> samples() const { return std::as_bytes(std::span(planes_)); }

  void fill(Box box, Colour colour);
  // A colour for each pixel of the box, which must lie within the picture, row by row.
  void paste(Box box, std::span<const Colour> pixels);
  // `cover` is from 0 to 1.
  void blend(int x, int y, Colour colour, double cover);
  // `y` is the middle of the capitals, which are `height` pixels tall.
  void write(std::string_view text, double x, double y, Align align, double height, Colour colour);

 private:
  Plane size_;
  std::vector<uint8_t> planes_;
};

// From near black at 0, through blue, green and yellow, to near white at 1. It only gets lighter.
Colour heat_colour(double level);
// From blue at 0, through green and yellow, to red at 1. All of it stands out from a photograph.
Colour rainbow_colour(double level);

}  // namespace headrace::pictures
