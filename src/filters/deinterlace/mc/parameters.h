// What mc's host code and kernels share. This text is C for the GPU, and C++ for the host.

#ifndef HEADRACE_FILTERS_DEINTERLACE_MC_PARAMETERS_H
#define HEADRACE_FILTERS_DEINTERLACE_MC_PARAMETERS_H

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
#include "filters/common/compensation/parameters.h"
namespace headrace::deinterlace::mc {
using namespace compensation;
#endif

enum {
  // Whatever its depth, a picture is worked on with this many bits.
  kWorkingBits = 12,
  kWorkingMax = (1 << kWorkingBits) - 1,
};

// The neighbouring fields. Flipping bit 0 turns time round, and bit 1 chooses the distance.
enum { kBefore, kAfter, kTwoBefore, kTwoAfter, kNeighbours };

// One plane of a picture, in its own format and padded.
struct PlaneParameters {
  struct PaddedPlane padded;
  int bit_depth;
  int aligned_neighbours;
  int subsampling_x;
  int subsampling_y;
  // Of the first plane's vectors.
  int blocks_across;
  int blocks_down;
};

// Drafts lie in slots. A field's neighbour that the sequence lacks has the field's own.
struct Field {
  unsigned char own;
  unsigned char others[kNeighbours];
  unsigned char parity;  // of the rows that it has
  unsigned char absent;  // a bit for each neighbour
  long picture;          // in bytes from the first field's
};

// The fields of a launch, whose items follow each other.
enum { kMaxFields = 24 };
struct Fields {
  int count;
  struct Field at[kMaxFields];
};

struct PlaneLaunch {
  struct PlaneParameters plane;
  long frame_stride;
  struct Fields fields;
};

// One level of the pyramid, and the level that it takes its samples or its predictors from.
struct Levels {
  struct PaddedPlane padded;
  struct PaddedPlane source;  // of no width if there is none
  struct Fields fields;
};

// The chroma network has the first of the luma network's features and taps, which need only the
// nearer two neighbours to be aligned.
enum {
  kFeatures = 40,
  kFirstUnits = 32,
  kSecondUnits = 24,
  kTaps = 24,
  kChromaFeatures = 16,
  kChromaFirstUnits = 16,
  kChromaSecondUnits = 16,
  kChromaTaps = 16,
};

// The widths of a network. Each is a multiple of eight.
struct Shape {
  int features;
  int first_units;
  int second_units;
  int taps;
};

// What follows the features and the taps in list_features().
enum { kListedActivity = kFeatures + kTaps, kListedOvershoot, kListed };
// The values of the first. Only the last is for the network.
enum { kStatic, kSpeck, kActive };

// A layer's sums, bias + weights . inputs, have 16 bits, and training keeps them far from
// overflowing. A unit is its sum >> kUnitShift, held to a byte. A gate is its sum, and one of
// 1 << kGateBits passes its tap whole. Two products of a byte and a weight fit in 16 bits.
//
// The first gate, plus kWeaveLead and held between shut and whole, is how far its tap replaces the
// sum of the others. So still detail can be woven exactly, however wrong the other taps are.
enum { kUnitShift = 6, kGateBits = 13, kMaxWeight = 64, kWeaveLead = 2048 };

// On a device, a network is groups of this many units: their biases, then their weights for each
// word of inputs in turn. A GPU's word is four inputs. The CPU's is two, with the weights twice.
// The GPU's form comes first.
enum { kUnitsTogether = 8, kGpuNetworkWords = 736 };

// On CUDA the GPU's form comes with the parameters, where an instruction reads a weight in place.
// OpenCL does not promise room for that.
struct CudaFusion {
  struct PlaneLaunch launch;
  int network[kGpuNetworkWords];
};

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
}
#endif

#endif
