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

// The pairs of fields that are compared: the weaves, and then each field with the one a frame
// before.
enum { kTopMotion = kWeaves, kBottomMotion, kFieldPairs };

// Slow motion is lost in noise and jitter from one field to the next, but not over kSpan frames. So
// the frame kLag back, and the one before that, are also measured along the change over that span.
enum { kSpan = 5, kLag = 2, kProjectionGain = 4, kNoProjection = 128, kMaxProjection = 40 };

// What describes a block of the first plane. Each is a logarithm, in eighths of an octave: of a
// mean square, in sixteenths of an 8-bit step, or of a count.
enum {
  // For each pair, of the differences of its cells' levels.
  kDifference = 0,
  // The same for its four quarters, whose levels the jitter of lines hardly changes.
  kCoarseDifference = 6,
  // For the top field, then the bottom: of the change in its finest vertical detail.
  kNoise = 12,
  // Of the quarters' change over the span.
  kSpanChange = 14,
  // For the pairs from kWeaveNow on, at kLag: how well their difference goes along with that
  // change. It is kNoProjection, plus the logarithm for the sum of the two, less that for their
  // difference.
  kProjection = 15,
  // For the top field, then the bottom: of the change in its mean level.
  kBrightening = 20,
  // For each weave: how many columns zigzag, which next to no picture does by itself.
  kZigzags = 22,
  // In the later frame: the finest vertical detail, and the steps between quarters.
  kFineDetail = 26,
  kCoarseDetail = 27,
  kBlockFeatures = 28
};

// A network of two layers turns a block's features into votes, whose meanings it has learnt. It
// gives each vote's logarithm, in 64ths of an octave, so that one block can outvote thousands.
enum { kHiddenUnits = 16, kVotes = 16, kHiddenShift = 7, kVoteShift = 12 };
enum { kMaxEnergy = 0xFFFFFF, kMaxHidden = 8191, kMinVoteOctave = 3, kMaxVoteOctave = 21 };

struct BlockNetwork {
  int hidden_biases[kHiddenUnits];
  int vote_biases[kVotes];
  short hidden_weights[kHiddenUnits][kBlockFeatures];
  short vote_weights[kVotes][kHiddenUnits];
};

// Beside those, a block gives signs by fixed rules, which hold for any kind of picture. The first
// four are for each weave.
enum {
  // The fields differ as those of different moments do. It counts four times where they differ
  // much.
  kCombed = 0,
  // Likewise, and by more than any noise or jitter would make them.
  kSurelyCombed = 4,
  // Several columns zigzag.
  kToothed = 8,
  // The fields agree, though the picture moves. For a frame's own fields, a fade is no motion.
  kClean = 12,
  // For the top field first, and the bottom: that weave across the frames fits much the better.
  kOrdered = 16,
  kSigns = 18
};

// The features that are also summed as they are: those before kBrightening.
enum { kSummedFeatures = 20, kSums = 54 };
enum { kBlocksInGroup = 32 };

// Sums over all blocks.
struct Evidence {
  long votes[kVotes];
  int features[kSummedFeatures];
  int signs[kSigns];
};

// A block is 8 by 2 cells. Those at the right and bottom edges overlap their neighbours.
enum { kCellWidth = 4, kCellHeight = 8, kCellsAcross = 8, kCellsInBlock = 16 };
enum { kBlockWidth = 32, kBlockHeight = 16 };

// A zigzag is this many rows, whose every top row is beyond every bottom row by over kToothDepth.
enum { kToothRows = 6, kToothDepth = 20 };

// On a GPU: where a block's runs of shorts start, which have one for each cell. Levels are in
// sixteenths of an 8-bit step.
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
  // How much of that detail the later frame has.
  kDetail = 6 * kCellsInBlock,
  // The zigzags that start in the cell's first or fifth row: four bits for each weave.
  kTeeth = 7 * kCellsInBlock,
  kBlockValues = 8 * kCellsInBlock
};

struct Measuring {
  int width;
  int height;
  int extra_bits;  // over 8
  int blocks_across;
  int blocks_down;
  // A launch may take several pictures, so many bytes apart, and has rows for each in turn.
  int frames;
  // Blocks are kept for a while, in a ring with so many slots for frames.
  int slots;
  // The launch's first frame in its sequence, less any whole rounds of the ring after the first.
  int first_frame;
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
