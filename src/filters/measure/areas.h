#pragma once

// The pixels that each row of results is of.

#include "filters/common/regions.h"

namespace headrace::measure {

constexpr size_t kMaxAreas = 1 << 16;

struct Area {
  std::string name;
  std::vector<regions::Run> runs;  // from the top
};

// Pixels whose centres lie further than `inner` from a point, and no further than `outer`. The
// point is in the pixels' own numbers, as a centroid is.
struct Ring {
  double x = 0;
  double y = 0;
  double inner = -1;
  double outer = 0;
};

std::vector<regions::Run> runs_of_frame(Plane frame);
std::vector<regions::Run> runs_of(const Ring& ring, Plane frame);

// One for each number but 0 in a label image, in rising order. Throws UsageError if it is no such
// image for these frames.
std::vector<Area> labelled_areas(const Array& labels, Plane frame);

// `mask` has a byte for each pixel, which is not 0 if that is to be left out.
void leave_out(Area& area, std::span<const uint8_t> mask, Plane frame);

}  // namespace headrace::measure
