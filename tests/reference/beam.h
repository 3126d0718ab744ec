#pragma once

// Maps of sound, written plainly and in float64. Steering is true level, and blocks are untapered.

#include <vector>

#include "filters/beam/mapping/spectral_map.h"

namespace headrace::reference {

using Sound = std::vector<std::vector<double>>;  // a row for each sample

std::vector<double> time_map(const Sound& sound, const beam::Survey& survey, bool removes_diagonal);

// CLEAN-SC keeps the diagonal and takes all its steps, and DAMAS makes the sweeps that are asked
// for.
std::vector<double> spectral_map(const Sound& sound, const beam::Survey& survey,
                                 const beam::SpectralOptions& options);

// For one bin without its diagonal: each point's residual less the penalty, given the sources' mean
// squares. At the solution of DAMAS it is zero at each source, and nowhere more.
std::vector<double> damas_gains(const Sound& sound, const beam::Survey& survey,
                                const beam::SpectralOptions& options,
                                const std::vector<double>& sources);

}  // namespace headrace::reference
