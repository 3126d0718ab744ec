// The parameters of the kernels that follow talkers. This file is both C++ and the GPU dialect.

#ifndef HEADRACE_FILTERS_BEAM_KERNELS_FOLLOWING_PARAMETERS_H
#define HEADRACE_FILTERS_BEAM_KERNELS_FOLLOWING_PARAMETERS_H

#ifndef FUNCTION
namespace headrace::beam {
#endif

// A source more than there are channels is kept, so that it can be shut out or take over.
enum { kMaxFollowed = 8, kMaxSources = kMaxFollowed + 1, kMaxSubarray = 16, kTrebleSubarray = 4 };

// The microphones that following uses.
struct SubarrayLayout {
  int count;
  int channels[kMaxSubarray];
  // Their dot product with a direction is a delay, in turns of phase at bin 1.
  float delays[kMaxSubarray][3];
  // What a radian more of phase at bin 1 adds to the direction that fits best.
  float slopes[kMaxSubarray][3];
};

// For each tile of bins and each block, these rows of kTile floats.
enum { kBearingX, kBearingY, kBearingZ, kBearingFit, kBearingPower, kBearingRows };
struct BearingParameters {
  int channels;
  int signal_pitch;
  int tiles;
  int blocks;
  int directions;
};

// What is known of one source in one block.
struct SourceCue {
  float prior;  // that a bin is the source's, beside 1 for noise; 0 if there is no source
  float keep;   // of what has been learnt of it
  int channel;  // or -1
  float direction[3];
};

// A tile's state is a cell with the bins' mean power, and then a model for each source and one for
// the noise. A model is a cell with its count and its power, and the triangle of its scatter
// matrix. The coherence of diffuse sound is a triangle of rows of kTile floats for each tile.
struct SeparationParameters {
  int channels;
  int signal_pitch;
  int tiles;
  int blocks;
  int sources;
  int outputs;
  int treble_tile;  // from there on, kTrebleSubarray microphones will do
};

#ifndef FUNCTION
}  // namespace headrace::beam
#endif

#endif
