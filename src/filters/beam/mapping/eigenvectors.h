#pragma once

#include "filters/beam/cross_spectra.h"

namespace headrace::beam {

// The eigendecomposition of the cross-spectra of the bins in hand, and the methods that rest on it.
// Their maps are over each bin's level, as those of forms are.
class Eigenvectors {
 public:
  // `components` is the most that map_orthogonal() is asked for. Zero: it is for map_functional().
  Eigenvectors(const Kernels& kernels, const CrossSpectra& cross, int microphones, int max_bins,
               int components);

  // `energies` has the sum of the squares of each point's weights.
  void map_functional(const BinMaps& bins, int working, Address energies, double exponent) const;
  void map_orthogonal(const BinMaps& bins, int working, int components) const;

 private:
  // It waits for the device once in each sweep.
  EigenParameters decompose(const BinMaps& bins, int working, double root) const;

  const Kernels& kernels_;
  const CrossSpectra& cross_;
  SolverKernels solver_;
  int microphones_;
  Address columns_;
  Address turns_;
  Address values_;
  // The roots stand for cross-spectra with these numbers and levels.
  Address roots_;
  Address root_numbers_;
  Address root_levels_;
  Address components_;
  Address strengths_;
  Address peaks_;
};

}  // namespace headrace::beam
