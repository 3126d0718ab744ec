#pragma once

// Maps of sound, written plainly and in float64. Steering is true level, and blocks are untapered.

#include <vector>

#include "filters/beam/mapping/spectral_map.h"

namespace headrace::reference {

using Sound = std::vector<std::vector<double>>;  // a row for each sample

std::vector<double> time_map(const Sound& sound, const beam::Survey& survey, bool removes_diagonal);

// MUSIC is for one source, and CLEAN-SC keeps the diagonal and takes all its steps.
std::vector<double> spectral_map(const Sound& sound, const beam::Survey& survey,
                                 const beam::SpectralOptions& options);

}  // namespace headrace::reference
