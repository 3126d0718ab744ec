#include "filters/beam/mapping/eigenvectors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headrace::beam {

Eigenvectors::Eigenvectors(const Kernels& kernels, const CrossSpectra& cross, int microphones,
                           int max_bins, int components)
    : kernels_(kernels), cross_(cross), solver_(kernels.compute()), microphones_(microphones) {
  const size_t vector_floats = size_t{kCell} * tiles_for(max_bins) * microphones;
  columns_ = kernels.allocate_floats(vector_floats * microphones);
  turns_ = kernels.allocate_floats(vector_floats);
  values_ = kernels.allocate_floats(vector_floats);
  if (components > 0) {
    const size_t count = max_bins * round_up<size_t>(components, kComponentsAtOnce);
    components_ = kernels.allocate_zeros(2 * count * microphones);
    strengths_ = kernels.allocate_floats(count);
    peaks_ = kernels.compute().allocate(count * sizeof(Peaks));
    return;
  }
  roots_ = kernels.allocate_floats(vector_floats * (microphones + 1) / 2);
  std::vector<int32_t> numbers(max_bins);
  std::iota(numbers.begin(), numbers.end(), 0);
  root_numbers_ = kernels.compute().store(std::move(numbers));
  root_levels_ = kernels.compute().store(std::vector<float>(max_bins, 1));
}

EigenParameters Eigenvectors::decompose(const BinMaps& bins, int working, double root) const {
  // About a dozen are usual.
  constexpr int kMaxSweeps = 30;
  EigenParameters p{.microphones = microphones_,
                    .bins = bins.shape.bins,
                    .first_bin = bins.shape.first_bin,
                    .least = static_cast<float>(6e-7 * std::sqrt(working) * int{kEigenLevel}),
                    .root = static_cast<float>(root)};
  const int tiles = tiles_for(p.bins);
  const int pairs = divide_up(microphones_, 2);
  solver_.run("copy_columns", kTile, tiles * microphones_,
              {cross_.sums(), cross_.levels(), bins.numbers}, {columns_}, p);
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    for (p.round = 0; p.round < 2 * pairs - 1; ++p.round)
      solver_.run("rotate_columns", kTile, tiles * pairs, {}, {columns_, turns_}, p);
    if (std::ranges::max(kernels_.compute().fetch<float>(turns_, tiles * pairs * kTile)) == 0)
      break;
  }
  solver_.run("measure_columns", kTile, tiles * microphones_, {columns_}, {values_}, p);
  return p;
}

void Eigenvectors::map_functional(const BinMaps& bins, int working, Address energies,
                                  double exponent) const {
  const EigenParameters p = decompose(bins, working, 1 / exponent);
  solver_.run("compose_roots", kTile, tiles_for(p.bins) * microphones_, {columns_, values_},
              {roots_}, p);
  FormParameters shape = bins.shape;
  shape.first_bin = 0;
  kernels_.run("make_forms", shape.pitch, microphones_ * p.bins,
               {roots_, root_levels_, root_numbers_}, {bins.forms}, shape);
  const int rows = p.bins * shape.points / kTile;
  kernels_.run("evaluate_forms", kTile, rows, {bins.forms, bins.steering, bins.numbers},
               {bins.maps}, shape);
  solver_.run("raise_maps", kTile, rows, {energies}, {bins.maps},
              ExponentParameters{shape.points, p.bins, static_cast<float>(exponent)});
}

void Eigenvectors::map_orthogonal(const BinMaps& bins, int working, int components) const {
  decompose(bins, working, 1);
  const ComponentParameters p{.microphones = microphones_,
                              .bins = bins.shape.bins,
                              .components = components,
                              .pitch = round_up<int>(components, kComponentsAtOnce),
                              .points = bins.shape.points,
                              .diagonal = bins.shape.diagonal,
                              .scale = 1 / static_cast<float>(working * kEigenLevel)};
  solver_.run("rank_columns", kTile, tiles_for(p.bins) * microphones_, {columns_, values_},
              {components_, strengths_}, p);
  solver_.run("find_component_peaks", kTile, p.bins * p.pitch / kComponentsAtOnce,
              {components_, bins.steering, bins.numbers}, {peaks_}, p);
  kernels_.clear(bins.maps, static_cast<size_t>(p.bins) * p.points);
  solver_.run("place_components", 1, p.bins, {peaks_, strengths_}, {bins.maps}, p);
}

}  // namespace headrace::beam
