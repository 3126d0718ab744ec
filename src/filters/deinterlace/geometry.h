// The parameters of the deinterlacing kernels, and which rows each missing row is made from.
// This file is both C++ and the GPU dialect, so that all back ends share it.

#ifndef HEADRACE_FILTERS_DEINTERLACE_GEOMETRY_H
#define HEADRACE_FILTERS_DEINTERLACE_GEOMETRY_H

#ifdef FUNCTION
#define SHARED_FUNCTION FUNCTION
#else
#define SHARED_FUNCTION inline
namespace headrace::deinterlace {
#endif

enum { kSamplesPerItem = 4 };

struct PlaneShape {
  int offset;  // bytes into the frame
  int width;
  int height;  // 0 for a plane that the format lacks
};

// A launch has a row of items for each row of each plane, and makes both output frames: a row that
// one of them keeps is a row that the other lacks.
struct FieldParameters {
  struct PlaneShape plane0;
  struct PlaneShape plane1;
  struct PlaneShape plane2;
  struct PlaneShape plane3;
  int max_value;
  int first_parity;  // of the rows in the earlier field: 0 for top first
  int outputs;       // 1 or 2
  // Bit n is set when output n is made from its own field alone.
  int spatial_outputs;
  // A tap k rows away counts as outside the picture within k * edge_reach rows of its edge.
  int edge_reach;
};

struct RowPlace {
  struct PlaneShape plane;
  int y;  // at least plane.height for items past the last plane
};

SHARED_FUNCTION struct RowPlace step_to_plane(struct RowPlace place, struct PlaneShape next) {
  if (place.y >= place.plane.height) {
    place.y -= place.plane.height;
    place.plane = next;
  }
  return place;
}

SHARED_FUNCTION struct RowPlace place_row(struct FieldParameters parameters, int row) {
  struct RowPlace place = {parameters.plane0, row};
  place = step_to_plane(place, parameters.plane1);
  place = step_to_plane(place, parameters.plane2);
  return step_to_plane(place, parameters.plane3);
}

// The kept row `distance` (1 or 3) above y; near the top, the one just below it.
SHARED_FUNCTION int kept_row_above(int y, int distance, int height, int edge_reach) {
  if (y >= distance * edge_reach) return y - distance;
  return y + 1 < height ? y + 1 : y - 1;
}

SHARED_FUNCTION int kept_row_below(int y, int distance, int height, int edge_reach) {
  if (y + distance * edge_reach < height) return y + distance;
  return y > 0 ? y - 1 : y + 1;
}

// The rows that one missing row is made from, by their distance from it.
struct Taps {
  int above1;
  int below1;
  int above2;
  int below2;
  int above3;  // for the one-field filter; the three-field one runs only in the interior
  int below3;
  int checks_shape;  // above2 and below2 are usable
  int is_interior;   // there are four rows on either side
};

// The height is at least 2.
SHARED_FUNCTION struct Taps bwdif_taps(int y, int height, int edge_reach) {
  const int checks_shape = y >= 2 && y + 2 < height ? 1 : 0;
  struct Taps taps = {kept_row_above(y, 1, height, edge_reach),
                      kept_row_below(y, 1, height, edge_reach),
                      y - 2 * checks_shape,
                      y + 2 * checks_shape,
                      kept_row_above(y, 3, height, edge_reach),
                      kept_row_below(y, 3, height, edge_reach),
                      checks_shape,
                      y >= 4 && y + 4 < height ? 1 : 0};
  return taps;
}

// Unlike bwdif, yadif checks the shape on the outermost rows too, by mirroring.
SHARED_FUNCTION struct Taps yadif_taps(int y, int height) {
  struct Taps taps = bwdif_taps(y, height, 1);
  taps.checks_shape = y != 1 && y + 2 != height ? 1 : 0;
  taps.above2 = y + 2 * (taps.above1 - y) * taps.checks_shape;
  taps.below2 = y + 2 * (taps.below1 - y) * taps.checks_shape;
  return taps;
}

// Yadif looks for a diagonal only this far from the left and right edges.
enum { kDiagonalMargin = 3 };

// The Weston three-field filter, in units of 1/32768. With `near` the sum of the kept samples one
// row away and `far` of those three away, the estimate is
//   near / 2 + kSpatialWeight * (near - far)                                      from one field;
//   near / 2 + kLowWeight * (near - far) + kInnerWeight * u + kOuterWeight * v    from three,
// where u = 2 s0 - s2, v = s4 - 2 s0, and sk sums both neighbouring fields k rows away.
enum { kSpatialWeight = 3924, kLowWeight = 852, kInnerWeight = 3801, kOuterWeight = 1016 };

#ifndef FUNCTION
}  // namespace headrace::deinterlace
#endif

#undef SHARED_FUNCTION

#endif
