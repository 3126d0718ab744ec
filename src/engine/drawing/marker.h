#pragma once

#include <span>
#include <string_view>

#include "engine/drawing/canvas.h"

namespace headrace::pictures {

// Draws on a video frame in the frame's own format, with lines and letters that suit its size.
class Marker {
 public:
  Marker(std::span<std::byte> samples, const StreamFormat& format);

  // A line round the box, and the label above it.
  void outline(Box box, std::string_view label, Colour colour);
  // In the bottom left corner; cameras put their own clocks at the top.
  void caption(std::string_view text);

 private:
  void write_on_plate(std::string_view text, int left, int bottom, double height, Colour ink,
                      Colour plate);
  void fill(Box box, Colour colour, double cover = 1);
  double sample_for(Colour colour, size_t plane) const;

  std::span<std::byte> samples_;
  const StreamFormat& format_;
  int line_width_;
};

}  // namespace headrace::pictures
