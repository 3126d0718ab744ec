// The parameters of the remapping kernels, and the arithmetic that must be the same on every back
// end. This file is both C++ and the GPU dialect; `real` is float or double.

#ifndef HEADRACE_FILTERS_REMAP_PARAMETERS_H
#define HEADRACE_FILTERS_REMAP_PARAMETERS_H

#ifdef FUNCTION
#define REAL_FUNCTION FUNCTION
#ifdef __CUDACC__
#define NO_DATA ((real)__int_as_float(0x7FC00000))
#else
#define NO_DATA ((real)NAN)
#endif
#else
#include <limits>
#define GLOBAL
#define NO_DATA std::numeric_limits<real>::quiet_NaN()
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
  int type;      // the SampleType of the side that is not `real`
  int has_gaps;  // as in StreamFormat; a real one is NaN
};

// The table is three arrays, with an entry for each output value: the index of its first tap, and
// how far it lies past a whole row and column. A column fraction of kFilled asks for the fill
// value, which is a table of one value, and kMasked for NaN.
enum { kFilled = -1, kMasked = -2 };

struct ResampleParameters {
  struct Strides strides;
  int taps;  // along each axis: 1, 2 or 4
  int pitch;
  int has_gaps;  // bilinear leaves NaN out
};

// A value whose taps do not lie side by side in the frame, or are partly masked. A row or column of
// -1 is outside the frame.
struct EdgeSite {
  int target;
  int masked;  // of the four bilinear taps: bit 2 * column + row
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

// A sparse product that reads samples of any type. With gaps, it sums the weights that remain too.
// Until the last stage it then gives both sums as a pair, and the next stage adds up pairs.
enum { kPairs = -1 };

struct ProductParameters {
  struct Strides strides;
  int type;  // a SampleType, or kPairs
  int has_gaps;
  int is_last;
  int has_row_weights;  // one for each row, and not for each entry
};

// For one frame a launch.
struct GapParameters {
  int count;
  int has_gaps;
  int has_mask;
};

REAL_FUNCTION int is_nan(real value) {
  return value != value ? 1 : 0;  // NOLINT(misc-redundant-expression)
}

// `total` is that of a row's weights, or 0 if they are not to be scaled up to it.
REAL_FUNCTION real scaled_to_total(real sum, real remaining, real total) {
  if (remaining == 0) return NO_DATA;
  return total == 0 ? sum : sum * (total / remaining);
}

// `lost` is the weight of the samples that were left out of `cubic`. Its weights have both signs,
// so a small remainder would magnify noise without limit.
REAL_FUNCTION real cubic_or_bilinear(real cubic, real lost, real bilinear) {
  return lost <= (real)0.5F ? cubic / (1 - lost) : bilinear;
}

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

REAL_FUNCTION real mix_square(const real* taps, real down, real across) {
  return mix_two(mix_two(taps[0], taps[1], down), mix_two(taps[2], taps[3], down), across);
}

// Bilinear, without the taps that have a bit in `absent`.
REAL_FUNCTION real mix_present(const real* taps, int absent, real down, real across) {
  real values[4];
  real present[4];
  real missing[4];
  for (int i = 0; i < 4; ++i) {
    missing[i] = (real)(absent >> i & 1);
    present[i] = 1 - missing[i];
    values[i] = missing[i] != 0 ? 0 : taps[i];
  }
  const real sum = mix_square(values, down, across);
  if (mix_square(missing, down, across) == 0) return sum;
  const real remaining = mix_square(present, down, across);
  return remaining == 0 ? NO_DATA : sum / remaining;
}

// Bilinear, without the gaps.
REAL_FUNCTION real sample_past_gaps(GLOBAL const real* first, int pitch, real down, real across) {
  const real taps[4] = {first[0], first[pitch], first[1], first[pitch + 1]};
  int absent = 0;
  for (int i = 0; i < 4; ++i) absent |= is_nan(taps[i]) << i;
  return mix_present(taps, absent, down, across);
}

REAL_FUNCTION real sample_at_edge(GLOBAL const real* frame, GLOBAL const struct EdgeSite* site,
                                  int taps, int pitch, int has_gaps, real down, real across,
                                  real fill) {
  if (taps == 2 && (has_gaps || site->masked != 0)) {
    real square[4];
    int absent = site->masked;
    for (int i = 0; i < 4; ++i) {
      const int row = site->rows[i % 2];
      const int column = site->columns[i / 2];
      square[i] = row < 0 || column < 0 ? fill : frame[row * pitch + column];
      if (has_gaps && row >= 0 && column >= 0 && is_nan(square[i])) absent |= 1 << i;
    }
    return mix_present(square, absent, down, across);
  }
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

// The same where there are gaps: they become gap_value(), and nothing else does.
REAL_FUNCTION real round_with_gaps(real value, real least, real most) {
  if (is_nan(value)) return least < 0 ? least : most;
  const real step = least + 1 > least ? 1 : 128;
  return least < 0 ? round_into(value, least + step, most) : round_into(value, least, most - 1);
}

#ifndef FUNCTION
}  // namespace headrace::remap
#undef GLOBAL
#undef NO_DATA
#endif

#undef REAL_FUNCTION

#endif
