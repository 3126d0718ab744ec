// What the host and the kernels share. This text is C for the GPU, and C++ for the host.

#ifndef HEADRACE_FILTERS_MOTION_PARAMETERS_H
#define HEADRACE_FILTERS_MOTION_PARAMETERS_H

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
namespace headrace::motion {
#endif

enum {
  // The most lanes in a vector. Rows are whole tiles, and have a tile of padding between them.
  kTile = 32,
  kPaddingRows = 2,
  // A plane of bits holds this many rows of one column in each word, the top one in bit 0. So
  // neighbouring items have neighbouring columns, and no lanes have to be packed together.
  kBandRows = 16,
  // Runs of bits are at least three apart, so at most one starts in each four rows.
  kRunsInWord = 4,
  // The survey of the whole scene looks at a grid with this many points a side.
  kSurveySide = 32,
  kGainBins = 64,
  kNoiseBins = 32,
  // A pixel rests once it has not moved for this many frames.
  kRestFrames = 4,
};

// The planes of 16-bit values. A level is 1/1024 of a doubling in brightness, so a shadow or a
// change of exposure is about the same step in light and dark places. Colour is in 1/16 of an 8-bit
// sample. All but the last three planes hold eighths of those units.
enum {
  kLevel,
  kBackgroundLevel,
  kBackgroundBlue,
  kBackgroundRed,
  kLevelSpread,  // how far the background strays from its usual value
  kColourSpread,
  kRestingLevel,  // when the pixel last moved
  kRest,          // how long ago that was: frames up to kRestFrames, and quarter seconds from there
  kVerdict,
  kPlanes,
};

// The planes of bits. Each frame of a group has the last four for itself.
enum {
  kWatched,
  kVoted,
  kFirm,
  kResting,
  kObjects,
  kGuard,
  kCore,
  kSuspects,
  kGhosts,
  kBodies,
  kMovers,
  kNovelties,
  kWholes,  // the objects
  kPlanesOfFrame = 4,
};

// Why the scene changed as a whole.
enum { kNoChange, kExposureChange, kLightChange, kColourChange };

struct Layout {
  int width;
  int height;
  int columns;  // the width, in whole tiles
  int bands;
  int stride;
  int black;
};

// An input picture, and how it is brought down to 8-bit 4:2:0.
struct Intake {
  struct Layout layout;
  int width;
  int height;
  int chroma_width;
  int chroma_height;
  int chroma_shift_x;
  int chroma_shift_y;
  int extra_bits;  // over 8
  int has_colour;
  int is_rgb;
  int downscale;
};

struct Step {
  struct Layout layout;
  int is_first;
  int quarter_seconds;  // that have begun since the frame before
  int longest_rest;
  int slot;  // the frame's place in its group
  int gives_mask;
};

struct Labelling {
  struct Layout layout;
  int plane;  // of the first frame
  int frames;
  int min_area;
  int max_area;
  int report_stride;
  int gives_mask;
};

struct Survey {
  int gain_counts[kGainBins];
  int gain_sums[kGainBins];
  int level_noise[kNoiseBins];
  int colour_noise[kNoiseBins];
  int gain_samples;        // points of free background that are neither black nor white
  int changed_background;  // points of free background that have changed
  int changes;
  int edges;  // changed points where the background has an edge
  int kept_edges;
  int coloured_now;  // points of free background
  int usually_coloured;
  int usual_colour;
  int blue_shift;
  int red_shift;
};

struct Scene {
  struct Survey survey;
  int age;  // frames since it was learned, up to a limit
  int gain;
  int drift;        // the recent gains together
  int is_shifting;  // in exposure or in white balance
  int is_grey;
  int level_noise;
  int colour_noise;
};

// A run of bits in a word, as a node of a union-find forest. A root holds its component's totals.
struct Run {
  int parent;
  int area;
  int totals[6];
};
enum { kLeft, kTop, kRight, kBottom, kMoving, kNovel };
enum { kOutline, kEdgeNow, kEdgeInBackground };

// The start of an output frame. Its blobs follow, in no order.
struct ReportHead {
  int change;
  int blobs;
};

struct ReportedBlob {
  int left;
  int top;
  int right;  // the last column
  int bottom;
  int area;
  int moving;
};

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
}
#endif

#endif
