#pragma once

// Lines at the top and bottom of a tape's frames that are lit, and are no part of the picture.

#include <span>
#include <vector>

namespace headrace::pictures {

// One picture's outermost lines, from the edge inwards, in 8-bit levels above black. A line has the
// mean of four samples at every second one.
using Strip = std::vector<std::vector<float>>;

// How many lines of a picture that has so many are needed in a strip.
int strip_depth(int rows);

// Each gives how many lines from the edge must go, or 0. The outermost `black` lines are not lit.

// Where a VCR changes heads, lines are torn sideways or turn to noise.
int head_switching_lines(std::span<const Strip> strips, int black, int rows);
// The half line that starts or ends a field, and time code, captions or signalling.
int data_lines(std::span<const Strip> strips, int black, bool is_top);

}  // namespace headrace::pictures
