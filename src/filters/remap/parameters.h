// The parameters of the remapping kernels, and the arithmetic that must be the same on every back
// end. This file is both C++ and the GPU dialect; `real` is float or double.

#ifndef HEADRACE_FILTERS_REMAP_PARAMETERS_H
#define HEADRACE_FILTERS_REMAP_PARAMETERS_H

#ifdef FUNCTION
#define REAL_FUNCTION FUNCTION
#else
#define GLOBAL
#define REAL_FUNCTION   \
  template <class real> \
  inline
namespace headrace::remap {
#endif

// Unless said otherwise, a launch has a row of items for each tile of the output's values, and an
// item makes its value in several frames. A fetch plan, as in fetch_plan.h, is for the CPU alone.
enum { kTileValues = 1024 };

struct Strides {
  long from;  // bytes from one frame to the next
  long to;
  int frames;
  int count;  // of the values made in each frame
};

struct ConvertParameters {
  struct Strides strides;
  int type;  // the SampleType of the side that is not `real`
};

// The table is three arrays, with an entry for each output value: the index of its first tap, and
// how far it lies past a whole row and column. A negative column fraction asks for the fill value.
// The fill is a table of one value.
struct ResampleParameters {
  struct Strides strides;
  int taps;  // along each axis: 1, 2 or 4
  int pitch;
};

// A value whose taps do not lie side by side in the frame. A row or column of -1 is outside it.
struct EdgeSite {
  int target;
  int rows[4];
  int columns[4];
};

// The B-spline's inverse filter falls by 0.268 a sample, so beyond this it is below 1e-15.
enum { kSplineReach = 26 };

// The launch has an item for each output value, by column and row. Entry i of the table of sources
// is the row or column that stands at output position i - kSplineReach, or -1 for the fill value.
// The weights are by distance, and the fill value follows them.
struct SplineParameters {
  struct Strides strides;
  int from_columns;
  int to_columns;
  int along_rows;
};

// A sample with no weight does not count, even if it is NaN.
REAL_FUNCTION real mix_two(real first, real second, real fraction) {
  return fraction == 0 ? first : (1 - fraction) * first + fraction * second;
}

// The cubic B-spline's weight for the second of four taps, and for the last. The third and the
// first are the same at 1 - fraction.
REAL_FUNCTION real inner_weight(real fraction) {
  return (fraction * fraction * (3 * fraction - 6) + 4) * ((real)1 / 6);
}
REAL_FUNCTION real outer_weight(real fraction) {
  return fraction * fraction * fraction * ((real)1 / 6);
}

REAL_FUNCTION real mix_taps(const real* values, int taps, real fraction) {
  if (taps == 1) return values[0];
  if (taps == 2) return mix_two(values[0], values[1], fraction);
  return outer_weight(1 - fraction) * values[0] + inner_weight(fraction) * values[1] +
         inner_weight(1 - fraction) * values[2] + outer_weight(fraction) * values[3];
}

REAL_FUNCTION real sample_at_edge(GLOBAL const real* frame, GLOBAL const struct EdgeSite* site,
                                  int taps, int pitch, real down, real across, real fill) {
  real columns[4] = {0, 0, 0, 0};
  for (int i = 0; i < taps; ++i) {
    real column[4] = {0, 0, 0, 0};
    for (int j = 0; j < taps; ++j) {
      column[j] = site->rows[j] < 0 || site->columns[i] < 0
                      ? fill
                      : frame[site->rows[j] * pitch + site->columns[i]];
    }
    columns[i] = mix_taps(column, taps, down);
  }
  return mix_taps(columns, taps, across);
}

// Ready for a cast to an integer type of that range: halves go away from zero, and NaN to zero.
REAL_FUNCTION real round_into(real value, real least, real most) {
  // The last real below a half, since a half itself would carry that one up to 1.
  const real almost_half = (real)0.5F - (real)(sizeof(real) == 8 ? 0x1p-54F : 0x1p-25F);
  const real shifted = value + (value < 0 ? -almost_half : almost_half);
  const real bounded = shifted < least ? least : shifted;
  return bounded >= least ? (bounded > most ? most : bounded) : 0;
}

#ifndef FUNCTION
}  // namespace headrace::remap
#undef GLOBAL
#endif

#undef REAL_FUNCTION

#endif
