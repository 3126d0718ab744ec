// What the kernels that compare and weave fields take and give. This file is both C++ and the GPU
// dialect, so that all back ends share it.

#ifndef HEADRACE_FILTERS_DEINTERLACE_CONTENT_KERNELS_PARAMETERS_H
#define HEADRACE_FILTERS_DEINTERLACE_CONTENT_KERNELS_PARAMETERS_H

#ifndef FUNCTION
namespace headrace::deinterlace {
#endif

// The ways to weave a top and a bottom field from a frame and the one before it.
enum {
  kWeaveBefore,       // the earlier frame as it is
  kWeaveNow,          // the later frame as it is
  kWeaveTopFirst,     // across the frames: the fields that are neighbours if top is first
  kWeaveBottomFirst,  // and those that are if bottom is
  kWeaves
};

// Votes by the blocks of the first plane. Only what has changed between the frames has a vote.
struct Evidence {
  // The fields differ as those of different moments do. A block where they differ much counts
  // kStrongVote times.
  int combed[kWeaves];
  // Those of them that count once.
  int faint[kWeaves];
  // Columns zigzag, which next to no picture does by itself.
  int toothed[kWeaves];
  // The fields agree, though the picture moves. For a frame's own fields, a fade is no motion.
  int clean[kWeaves];
  // One weave across the frames fits much better than the other. Weighted as `combed`.
  int top_first;
  int bottom_first;
  // The change is one of brightness and contrast: 1 for brighter, and -1 for darker.
  int brightening;
};

enum { kStrongVote = 4 };

// A block is 8 by 2 cells. Those at the right and bottom edges overlap their neighbours.
enum { kCellWidth = 4, kCellHeight = 8, kCellsAcross = 8, kCellsInBlock = 16 };
enum { kBlockWidth = 32, kBlockHeight = 16 };

// A zigzag is this many rows, whose every top row is beyond every bottom row by over kToothDepth.
enum { kToothRows = 6, kToothDepth = 20 };

// Where a block's runs of shorts start, which have one for each cell. Levels are in sixteenths of
// an 8-bit step.
enum {
  // A field's level at the cell's centre. Binomial weights give both fields the same centre, and
  // the same level in any smooth picture.
  kTopBefore = 0 * kCellsInBlock,
  kBottomBefore = 1 * kCellsInBlock,
  kTopNow = 2 * kCellsInBlock,
  kBottomNow = 3 * kCellsInBlock,
  // How the finest vertical detail that a field holds has changed. Noise changes it as much as it
  // does the level.
  kTopDetailChange = 4 * kCellsInBlock,
  kBottomDetailChange = 5 * kCellsInBlock,
  // The zigzags that start in the cell's first or fifth row: four bits for each weave.
  kTeeth = 6 * kCellsInBlock,
  kBlockValues = 7 * kCellsInBlock
};

struct Measuring {
  int width;
  int height;
  int extra_bits;  // over 8
  int blocks_across;
  int blocks_down;
  // A launch may take several pictures, so many bytes apart, and has rows for each in turn.
  int frames;
  long stride;
};

// A launch has a row of items for each row of each plane.
enum { kWovenBytesPerItem = 16 };

struct WovenPlane {
  int offset;  // bytes into the frame
  int row_bytes;
  int rows;  // 0 for a plane that the format lacks
};

struct Weaving {
  struct WovenPlane planes[4];
};

#ifndef FUNCTION
}  // namespace headrace::deinterlace
#endif

#endif
