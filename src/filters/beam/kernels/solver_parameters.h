// The parameters of the kernels of DAMAS and of the eigendecomposition. This file is both C++ and
// the GPU dialect.

#ifndef HEADRACE_FILTERS_BEAM_KERNELS_SOLVER_PARAMETERS_H
#define HEADRACE_FILTERS_BEAM_KERNELS_SOLVER_PARAMETERS_H

#ifndef FUNCTION
#include "filters/beam/kernels/parameters.h"

namespace headrace::beam {
#endif

enum { kGpuWorkers = 8 };

// A bin's scratch space has kDamasCells cells for each row of its form.
enum { kDamasCells = 4 };
struct DamasParameters {
  int microphones;
  int working;
  int pitch;  // of the forms
  int points;
  int targets;
  int columns;     // of the grid
  int round;       // or sweep
  float diagonal;  // its factor in the point spread function
};

// Of one bin.
struct DamasState {
  float peak;  // of its first residuals
  float penalty;
  int candidates;
};

// Each bin's matrix is cells in the order tile of bins, column, microphone, and is scaled to a
// level of kEigenLevel, so that the fourth powers of its faintest columns are still normal numbers.
enum { kEigenLevel = 1024 };
struct EigenParameters {
  int microphones;
  int bins;
  int first_bin;  // of the cross-spectra
  int round;
  float least;  // a shorter column is only what float32 has rounded off
  float root;   // the power to which the matrix is raised
};

struct ExponentParameters {
  int points;
  int bins;
  float exponent;
};

// Components are unit eigenvectors in the order bin, rank, microphone, real and imaginary part.
enum { kComponentsAtOnce = 4 };
struct ComponentParameters {
  int microphones;
  int bins;
  int components;
  int pitch;  // those, padded to a multiple of kComponentsAtOnce
  int points;
  float diagonal;
  float scale;  // from an eigenvalue to a map's value
};

#ifndef FUNCTION
}  // namespace headrace::beam
#endif

#endif
