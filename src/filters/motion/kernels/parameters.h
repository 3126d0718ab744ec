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
  // A GPU's group takes a tile of one band, and each item this many rows of a column.
  kItemRows = 4,
  kTileItems = kTile * kBandRows / kItemRows,
  // The integers that the runs of bits in a word have for their nodes.
  kNodesPerWord = 44,
  // On a GPU this many items share the outline in a word.
  kOutlineParts = 8,
  // The survey of the whole scene looks at a grid with this many points a side.
  kSurveySide = 32,
  kGainBins = 64,
  kNoiseBins = 32,
  // A pixel rests once it has not moved for this many frames.
  kRestFrames = 4,
};

// What is known of a pixel is in 16-bit values. A level is 1/1024 of a doubling in brightness, so a
// shadow or a change of exposure is about the same step in light and dark places. Colour is in 1/16
// of an 8-bit sample. Levels, colours and spreads are held in eighths of those units.

// The background's level lies in planes, as neighbours read it. For their sake it stays as it is
// while pixels are judged, and one that follows a change of the whole scene goes to the second.
enum { kUsualLevel, kAdjustedLevel, kLevelPlanes };

// The rest is in a record for each row of a tile, whose fields start at these places.
enum {
  kUsualBlue = 0,
  kUsualRed = kTile,
  kLevelSpread = 2 * kTile,  // how far the background strays from its usual value
  kColourSpread = 3 * kTile,
  kRestingLevel = 4 * kTile,  // when the pixel last moved
  kRest = 5 * kTile,  // how long ago: frames up to kRestFrames, and quarter seconds from there
  kVerdict = 6 * kTile,
  kRecordFields = 7,
};

// The planes of bits. Each frame of a group has the last seven for itself.
enum {
  kWatched,
  kLightVotes,
  kHeavyVotes,
  kRestless,
  kGuard,
  kCore,
  kSuspects,
  kBodies,
  kObjects,
  kMovers,
  kNovelties,
  kFirm,
  kDark,
  kCrisp,
  kPlanesOfFrame = 7,
};

// The planes of bits in a report's mask, which have no padding.
enum {
  kObjectsOfMask,
  kShadeHint,
  kLighterHint,
  kDarkerHint,
  kFlutterHint,
  kEdgeHint,
  kFaintHint,
  kWatchedHint,
  kPlanesOfMask
};
// The 16-bit values that the hints keep for each pixel.
enum { kHistoryFields = 4 };

// Why the scene changed as a whole.
enum { kNoChange, kExposureChange, kLightChange, kColourChange };

struct Layout {
  int width;
  int height;
  int columns;  // the width, in whole tiles
  int bands;
  int stride;
  int plane_size;  // with its padding
  int bit_plane_size;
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

// A launch surveys one picture in its first rows, and takes in the next in the rest.
struct SurveyLaunch {
  struct Intake intake;
  int survey_rows;
};

// Where shake has put the picture, from the model's place.
struct Warp {
  int x;  // in 256ths of a pixel
  int y;
  int roll;  // in 65536ths of a radian, about the middle
  // What has lately been out of the picture at times, on each side. None if the camera is still.
  int border_columns;
  int border_rows;
};

// A change must exceed these, as well as the pixel's own spread.
struct Thresholds {
  int level;
  int colour;
  int texture;
  int moving;
  int novel;
};

struct Step {
  struct Layout layout;
  struct Thresholds thresholds;
  struct Warp warp;
  int is_first;
  int quarter_seconds;  // that have begun since the frame before
  int longest_rest;
  int slot;  // the frame's place in its group
};

// The layers are the suspects alone, or the bodies and the objects of each frame in turn.
struct Labelling {
  struct Layout layout;
  int plane;  // of the first layer
  int layers;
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
  int free_points;         // that no object covered in the frame before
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
  int light_drops;  // thin, sudden changes
  int dark_drops;
};

struct Scene {
  int change;
  int age;  // frames since it was learned, up to a limit
  int gain;
  int drift;        // the recent gains together
  int is_shifting;  // in exposure or in white balance
  int is_grey;
  int rain;  // a running mean of the drops, in 16ths
  int level_noise;
  int colour_noise;
};

// Two of these take turns, so that one can be read by every group while the other is written.
struct SceneState {
  struct Survey survey;  // of the coming frame
  struct Scene scene;
};

// The start of an output frame. Its blobs follow, in no order.
struct ReportHead {
  int change;
  int blobs;
  int is_raining;
  struct Warp warp;
};

struct ReportedBlob {
  int left;
  int top;
  int right;  // the last column
  int bottom;
  int area;
  int moving;
  int dark;
  int crisp;
  int half_outline;
};

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
}
#endif

#endif
