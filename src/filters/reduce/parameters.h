// The parameters of the reducing kernels. This file is both C++ and the GPU dialect.

#ifndef HEADRACE_FILTERS_REDUCE_PARAMETERS_H
#define HEADRACE_FILTERS_REDUCE_PARAMETERS_H

#ifndef FUNCTION
namespace headrace::reduce {
#endif

enum { kMean, kSum, kStd, kMin, kMax, kMedian };

// The state is planes of float64 with the frames' shape. `kLevel` is the sum or the extreme so far.
// For the deviation it is the first value, and Welford's mean and sum of squares are of the values
// less that, so that a large offset costs no digits. `kCount` is kept only if values are skipped.
enum { kLevel, kCount, kMeanAbove, kSquares, kStatePlanes };

// All kernels have the same. Those that give results have an item for each of them, and the others
// for each pixel.
struct Reduction {
  long stride;  // bytes from one frame to the next
  double seen;  // frames that the state holds
  int frames;
  int statistic;
  int type;      // the frames' SampleType
  int has_gaps;  // as in StreamFormat
  int skips;     // NaN, and so gaps
  int has_mask;
  int columns;
  int rows;
  int bin_columns;
  int bin_rows;
  int result_columns;
  int result_rows;
  int result_type;
  int marks_gaps;  // these two are store_sample()'s
  int spares_gap;
  int partial_tag;  // if not 0, the result is a state's planes, and a row of this number
};

#ifndef FUNCTION
}  // namespace headrace::reduce
#endif

#endif
