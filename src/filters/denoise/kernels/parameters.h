// What the denoiser's host code and kernels share. This text is C for the GPU, and C++ for the
// host.

#ifndef HEADRACE_FILTERS_DENOISE_KERNELS_PARAMETERS_H
#define HEADRACE_FILTERS_DENOISE_KERNELS_PARAMETERS_H

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
#include "filters/common/compensation/parameters.h"
namespace headrace::denoise {
using namespace compensation;
#endif

enum {
  // The pictures that are aligned with each: before and after it in turn, the nearest first.
  kNeighbours = 6,
  kReach = 4,
  // A block with one motion vector to each of them is this wide, and kBlock tall.
  kBlockWidth = 16,
  // The most pictures in a launch of the networks.
  kMaxBatch = 12,
  // The most lanes in a vector of words.
  kMaxWordLanes = 16,
};

// Planes of one size that are treated alike: luma, the two of chroma, or the three of RGB.
struct Planes {
  struct PaddedPlane padded;
  int count;
  int subsampling_x;
  int subsampling_y;
  // Of a plane of residuals, which has whole blocks.
  int columns;
  int rows;
  int stride;
};

// The pictures of a launch. They and their neighbours lie in a ring, padded, as bytes.
struct Batch {
  int count;
  int first_slot;
  int slots;
  // Those that the sequence has, counted from the first of the batch.
  int earliest;
  int latest;
};

// Where a picture's planes are in a frame, in samples. A picture may be one field.
struct Framing {
  struct Planes planes;
  int bit_depth;
  int frame_rows;
  int first_row;
  int row_step;
};

// One level of the pyramid, and the level that it takes its samples or its predictors from.
struct Levels {
  struct Batch batch;
  struct PaddedPlane padded;
  struct PaddedPlane source;  // of no width if there is none
  int base_planes;            // in each slot, if one of the two is the base
};

struct Aligning {
  struct Batch batch;
  struct Planes planes;
  // The blocks of the first plane.
  int blocks_across;
  int blocks_down;
};

// The survey counts blocks into histograms: one for each statistic, then one of the noise for each
// quarter of the range of brightness, and one of dot crawl.
enum {
  kStatistics = 16,
  kResidualStatistic = 1,
  kRoughnessStatistic = 6,
  kCutStatistic = 15,
  kBrightnesses = 4,
  kCrawlHistogram = kStatistics + kBrightnesses,
  kHistograms,
  kBins = 64,
  kMaxSurveyedBlocks = 768,
};

struct Surveying {
  struct Batch batch;
  struct Planes planes;
  int blocks;  // of each plane
  int parts;   // that share them, each with histograms of its own
  int is_chroma;
  int line_rows;  // from one line of a field to the next
  int stride;     // from one part's histograms to the next's
};

// A plane of a network's cells, with a word for four of their channels, and zeros all round.
struct Grid {
  int columns;
  int rows;
  int stride;
  int size;
};

// A layer's item makes a word of channels for so many rows. Two products of a byte and a weight
// fit in 16 bits.
enum { kBandRows = 4, kMaxWeight = 64 };

// Words are counted for each plane of each picture.
struct Layer {
  struct Grid from;
  struct Grid to;
  int planes;
  int words_read;
  int words_stored;  // in the source, which may hold more than is read
  int words_made;
  int adds_skip;
};

enum {
  // The words that describe a cell of 4x4 samples, and its gates for two mixes.
  kCoarseWords = 2 + kNeighbours / 2,
  kGateWords = kNeighbours / 2,
  // The words that describe a cell of 2x2. One more holds the scale of its corrections.
  kFineWords = 4,
  // A gain is this over the noise's standard deviation in 8-bit steps.
  kGainBits = 10,
};

// What the networks are told of a picture. Gains and scales are for each quarter of brightness.
struct Dose {
  short gains[kBrightnesses];
  short scales[kBrightnesses];  // of the corrections, in 16ths of an 8-bit step
  short noise;                  // a byte
  short blocking;               // a byte
};

struct Merging {
  struct Batch batch;
  struct Planes planes;
  struct Grid coarse;
  struct Grid fine;
  struct Dose doses[kMaxBatch];
};

struct Finishing {
  struct Framing framing;
  struct Grid fine;
};

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
}
#endif

#endif
