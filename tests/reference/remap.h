#pragma once

// Remapping, value by value, as docs/remap.md defines it.

#include <vector>

#include "engine/array.h"
#include "filters/remap/remap.h"

namespace headrace::reference {

// With a periodic border, or with the constant one.
double interpolate(const std::vector<double>& frame, Plane shape, double row, double column,
                   const remap::Sampling& sampling);

std::vector<double> multiply(const SparseMatrix& matrix, const std::vector<double>& frame);

// These two leave out the values that are NaN.
double interpolate_present(const std::vector<double>& frame, Plane shape, double row, double column,
                           remap::Sampling sampling);
std::vector<double> multiply_present(const SparseMatrix& matrix, const std::vector<double>& frame,
                                     bool averages);

}  // namespace headrace::reference
