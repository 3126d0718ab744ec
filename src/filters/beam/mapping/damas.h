#pragma once

#include <optional>

#include "engine/format.h"
#include "filters/beam/acoustics.h"
#include "filters/beam/kernels/kernels.h"

namespace headrace::beam {

// Sparse points on the rest of the grid's plane. Without them, DAMAS would explain a source outside
// the grid by its edge, at the cost of the sources inside.
std::vector<Target> surroundings_of(const std::vector<Target>& grid);

// Deconvolves conventional maps of single bins. Its memory grows with the points, not their square.
class Damas {
 public:
  // With `sweeps` it is the textbook's Gauss-Seidel, which starts from the map and whose point
  // spread function always has the diagonal. Without, that function loses the diagonal if the maps
  // do, and the system is solved to convergence, for which the steering must be true location.
  Damas(const Kernels& kernels, const FormParameters& forms, int targets, int columns, int max_bins,
        std::optional<int> sweeps);

  // Roughly how many conventional maps a bin costs as much as.
  static double cost_in_maps(std::optional<int> sweeps);

  // `cells` are steering cells with the gains of the sound from each point. The maps' weights have
  // been multiplied by `weight_scale` to make up for a missing diagonal.
  void set_transfers(std::vector<float> cells, int working, double weight_scale);
  // Uses up the forms and their maps, and gives each point's mean square.
  void solve(const BinMaps& bins, Address sources) const;

 private:
  void sweep(const BinMaps& bins, Address sources) const;
  void converge(const BinMaps& bins, Address sources) const;
  // A team for each bin.
  void run_teams(std::string_view name, int bins, std::initializer_list<Address> inputs,
                 std::initializer_list<Address> outputs, int round) const;

  const Kernels& kernels_;
  SolverKernels solver_;
  std::optional<int> sweeps_;
  DamasParameters parameters_;
  Address transfers_;
  Address scratch_;
  Address unsolved_;  // the bins' numbers, or -1
  Address states_;
  Address lists_;
};

}  // namespace headrace::beam
