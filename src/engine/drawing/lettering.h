#pragma once

#include <string_view>
#include <vector>

#include "engine/format.h"

namespace headrace::pictures {

// How much of each pixel a line of text covers, from 0 to 1.
struct Lettering {
  Plane size;
  int middle = 0;  // the row halfway up the capitals
  std::vector<float> cover;
};

// ASCII in DejaVu Sans, with a blank for any other byte. Thread-safe.
Lettering draw_letters(std::string_view text, double capital_height);

}  // namespace headrace::pictures
