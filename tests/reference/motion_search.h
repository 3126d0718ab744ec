#pragma once

// mc's motion search, sample by sample.

#include <array>
#include <vector>

namespace headrace::reference {

struct LumaPicture {
  int width;
  int height;
  int bit_depth;
  std::vector<int> samples;
};

// `others` are the fields at -1, +1, -2 and +2, and `parity` is that of the rows that `own` really
// has. Gives x and y in sixteenths of a sample, by row of blocks, then field, then column.
std::vector<std::array<int, 2>> search_motion(const LumaPicture& own,
                                              const std::array<LumaPicture, 4>& others, int parity);

}  // namespace headrace::reference
