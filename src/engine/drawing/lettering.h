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

// For labels: it has digits, small letters, some capitals and signs, and a blank for the rest. The
// letters are strokes of our own, so that pictures need no font file and are alike everywhere.
Lettering draw_letters(std::string_view text, double capital_height);

}  // namespace headrace::pictures
