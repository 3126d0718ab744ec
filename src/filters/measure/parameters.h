// The parameters and tables of the measuring kernels. This file is both C++ and the GPU dialect.

#ifndef HEADRACE_FILTERS_MEASURE_PARAMETERS_H
#define HEADRACE_FILTERS_MEASURE_PARAMETERS_H

#ifndef FUNCTION
namespace headrace::measure {
#endif

// The columns of a result, which has a row for each region.
enum { kSum, kMean, kMin, kMax, kCentroidX, kCentroidY, kPixels, kQuantities };

// Value i of a run goes into sum i modulo kSums, so that every device rounds alike.
enum { kSums = 8 };

struct PixelRun {
  int row;
  int first;
  int count;
};

// A region's runs within one band of rows, or some of them.
struct Patch {
  int first_run;
  int end_run;
  int tally;  // where its own goes; a region's lie side by side
};

// For the CPU, which takes a band at a time.
struct Band {
  int first_patch;
  int end_patch;
  int left;  // the columns that its runs lie in
  int right;
};

// Of values that are not NaN.
struct Tally {
  double count;
  double sum;
  double sum_by_x;
  double sum_by_y;
  double least;
  double greatest;
};

// On a GPU the launch has a column for each patch and a row for each frame. On the CPU it has the
// frames' rows.
struct Tallying {
  long stride;  // bytes from one frame to the next
  int frames;
  int type;      // the frames' SampleType
  int has_gaps;  // as in StreamFormat
  int columns;
  int rows;
  int patches;
};

// The launch has a column for each group of tallies, and a row for each frame. Group i is from
// entry i of a table of starts to entry i + 1.
struct Merging {
  long result_stride;  // in bytes
  int frames;
  int tallies;  // of a frame
  int groups;
  int skips;    // NaN, and so gaps; otherwise one makes its region's results NaN
  int is_lost;  // the frames have no values
};

#ifndef FUNCTION
}  // namespace headrace::measure
#endif

#endif
