// The parameters of the beamforming kernels. This file is both C++ and the GPU dialect.

#ifndef HEADRACE_FILTERS_BEAM_KERNELS_PARAMETERS_H
#define HEADRACE_FILTERS_BEAM_KERNELS_PARAMETERS_H

#ifndef FUNCTION
namespace headrace::beam {
#endif

// The launch has an item for each value of the result, which has `to_rows` rows of `to_columns`.
struct TransposeParameters {
  int to_columns;
  int to_rows;
  int from_pitch;
  int to_pitch;
};

enum { kDelayTaps = 32 };

// One input's share in one output.
struct DelayPath {
  int input;
  int first;  // the sample of the first tap, for output sample 0
  float taps[kDelayTaps];
};

// An item makes kDelayVectors samples, kDelayLanes apart, and a row of items is a run of
// kDelayLanes * kDelayVectors samples of one output. Output o has the paths from starts[o] on.
enum { kDelayLanes = 32, kDelayVectors = 4 };
struct DelayParameters {
  int runs;
  int outputs;
  int from_pitch;
  // If not 0, the sums fade in over what the result holds. The first is `faded` samples into that.
  int fade_length;
  int faded;
};

// Most kernels have kTile columns of items, which work on neighbouring bins, points or signals.
// A cell holds one complex number for each of them: the real parts, and then the imaginary ones.
// A steering cell holds gains and delays instead, the delays in turns of phase at bin 1.
enum { kTile = 32, kCell = 2 * kTile, kMaxMicrophones = 256 };

// Each slice of `length` samples gives rows of `pitch` floats: every channel's lowest sample, its
// highest, and its least step from one sample to another that differs.
enum { kSwingRows = 3 };
struct SwingParameters {
  int channels;
  int pitch;  // whole tiles
  int length;
  int slices;
};

// A stretch of sound is cut into kTile segments of `length` samples. Each is kept for `times`
// samples, so that it can be delayed. The order is microphone, time, segment.
struct SegmentParameters {
  int microphones;
  int samples;  // silence follows them
  int length;
  int times;
};

// One microphone's share in a point's beam: the samples at `offset` and one time later.
struct LinearTap {
  int offset;
  float early;
  float late;
};

enum { kTimesInLaunch = 16 };
struct BeamPowerParameters {
  int microphones;
  int points;
  int samples;  // that count
  int length;
  int first_time;
  int removes_diagonal;
};

struct SegmentSumParameters {
  int points;  // whole tiles
  float keep;
  float scale;
};

// A signal is one channel of one block, and the channel runs fastest. A block of real samples is
// transformed as half as many complex numbers. Those are cells in the order tile of signals, index.
// Spectra are cells in the order tile of bins, signal.
struct FourierParameters {
  int log_half;
  int channels;
  int signals;
  int values;  // in the sound; silence follows them
  int first_bin;
  int bins;
  int signal_pitch;  // of the spectra
};

// Each of `parts` rows of items does a share of every pass, so several passes need one part.
enum { kStagesInPass = 3 };
struct ButterflyParameters {
  int log_half;
  int tiles;
  int parts;
  int first_stage;
  int end_stage;
};

// Cross-spectra are cells in the order tile of bins, row, column up to the row. Their factors are
// the same, but square.
enum { kCrossRows = 2, kShortestSpan = 4 };
struct CrossParameters {
  int microphones;
  int tiles;
  int blocks;
  int signal_pitch;
  float keep;
  int working;  // of the microphones
  int span;     // the columns of an item: all, or a multiple of kShortestSpan
};

struct FactorParameters {
  int microphones;
  int tiles;
  int column;
  float loading;
};

// Bases and weights are cells in the order tile of bins, vector, microphone.
struct VectorParameters {
  int microphones;
  int tiles;
  int vectors;
  int blocks;
  int signal_pitch;
};

// A form is a bin's matrix A, in the order microphone, row, real and imaginary part. What it gives
// for a point with the weights w is one of these.
enum FormKind {
  kCrossForm,    // Re(w* A w), for a lower triangle
  kInverseForm,  // 1 / |A w|^2 - loading / |w|^2, for a lower triangle
  kSubspaceForm  // 1 / (1 - |A w|^2)
};
enum { kRowPadding = 8 };
struct FormParameters {
  int kind;
  int microphones;
  int rows;
  int pitch;       // the rows, padded with zeros
  int bins;        // in hand. A table gives their numbers
  int first_bin;   // of the cross-spectra
  int points;      // whole tiles
  float diagonal;  // its factor in a cross form
  float least;     // a subspace form's divisor
  float loading;
};

// The highest of a bin's points in each column of their tiles.
struct Peaks {
  float values[kTile];
  float points[kTile];
};

struct BinWeightParameters {
  int bins;
  int first_bin;    // of the cross-spectra
  int is_relative;  // to each bin's peak
  float scale;
};

// A band's place among all the bins that are mapped.
struct BandSpan {
  int first;
  int end;
  float scale;
};

struct BandSumParameters {
  int points;
  int bands;
  int first;  // the place of the bins in hand
  int bins;
  float least;
};

struct PackParameters {
  int targets;
  int points;
  int maps;
};

// Of one bin. The component is that of the last step.
struct CleanState {
  int is_done;
  float first_peak;
  float peaks[4];  // the latest, by the step's number
  float taken;
  float component[2 * kMaxMicrophones];
  float weights[2 * kMaxMicrophones];
  float projection[2 * kMaxMicrophones];
};

struct CleanParameters {
  struct FormParameters form;
  int step;
  float damping;
};

#ifndef FUNCTION
}  // namespace headrace::beam
#endif

#endif
