#include "filters/beam/cross_spectra.h"

#include <algorithm>
#include <random>

namespace headrace::beam {

std::vector<std::complex<double>> matrix_in(const std::vector<float>& tile, int bin,
                                            const Microphones& microphones) {
  std::vector<std::complex<double>> matrix;
  for (size_t row = 0; row < microphones.places.size(); ++row) {
    for (size_t column = 0; column < microphones.places.size(); ++column) {
      if (!microphones.works(row) || !microphones.works(column)) continue;
      const auto [low, high] = std::minmax(row, column);
      const size_t at = (high * (high + 1) / 2 + low) * kCell + bin % kTile;
      matrix.emplace_back(tile[at], row < column ? -tile[at + kTile] : tile[at + kTile]);
    }
  }
  return matrix;
}

int max_bins(int rows, int columns) { return (1 << 27) / rows / columns; }

void check_matrix_size(int bins, int rows, int columns) {
  if (bins > max_bins(rows, columns)) {
    throw UsageError(
        "{} bins are too many for {} microphones, for which the limit is {}; lower --block", bins,
        columns, max_bins(rows, columns));
  }
}

CrossSpectra::CrossSpectra(const Kernels& kernels, int microphones, int bins, Needs needs)
    : kernels_(kernels),
      microphones_(microphones),
      tiles_(tiles_for(bins)),
      vectors_(needs.basis_vectors),
      marks_(microphones) {
  check_matrix_size(bins, microphones, microphones);
  const size_t vector_floats = size_t{kCell} * tiles_ * microphones;
  sums_ = kernels.allocate_floats(triangle_floats());
  excess_ = kernels.allocate_floats(triangle_floats());
  levels_ = kernels.allocate_floats(tiles_ * kTile);
  stored_marks_ = kernels.compute().store(marks_);
  if (needs.factors) factors_ = kernels.allocate_floats(vector_floats * microphones);
  if (vectors_ > 0) {
    // Any start will do that is not at right angles to a source.
    std::minstd_rand random;
    std::vector<float> start(vector_floats * vectors_);
    for (float& value : start) value = static_cast<float>(random() % 2001) / 1000 - 1;
    for (Address& basis : bases_) basis = kernels.allocate_floats(start.size());
    first_basis_ = kernels.compute().store(std::move(start));
  }
  clear();
}

void CrossSpectra::clear() const {
  kernels_.clear(sums_, triangle_floats());
  kernels_.clear(excess_, triangle_floats());
  kernels_.clear(levels_, tiles_ * kTile);
}

void CrossSpectra::add(Address spectra, int signal_pitch, int blocks, float keep,
                       std::optional<Tiles> part) const {
  const auto [first, tiles] = part.value_or(Tiles{0, tiles_});
  const Address sums = from_tile(sums_, first, triangle_floats() / tiles_);
  // On a GPU, an item that adds to a whole row waits for memory at every column.
  const int span = kernels_.wants_many_items() ? kShortestSpan : microphones_;
  const CrossParameters parameters{microphones_, tiles,        blocks, signal_pitch,
                                   keep,         microphones_, span};
  kernels_.run("add_cross_spectra", kTile,
               tiles * divide_up<int>(microphones_, kCrossRows) * divide_up(microphones_, span),
               {from_tile(spectra, first, size_t{kCell} * signal_pitch)},
               {sums, from_tile(excess_, first, triangle_floats() / tiles_)}, parameters);
  kernels_.run("measure_levels", kTile, tiles, {sums}, {from_tile(levels_, first, kTile)},
               parameters);
}

void CrossSpectra::leave_out(const Microphones& microphones) {
  if (microphones.working() == microphones_) return;
  if (!std::ranges::equal(marks_, microphones.is_left_out)) {
    marks_.assign(microphones.is_left_out.begin(), microphones.is_left_out.end());
    kernels_.compute().replace(stored_marks_, marks_);
  }
  const CrossParameters parameters{
      .microphones = microphones_, .tiles = tiles_, .working = microphones.working()};
  kernels_.run("leave_out", kTile, tiles_ * microphones_, {stored_marks_}, {sums_, excess_},
               parameters);
  kernels_.run("measure_levels", kTile, tiles_, {sums_}, {levels_}, parameters);
}

std::vector<float> CrossSpectra::fetch_tile(int tile) const {
  const size_t floats = triangle_floats() / tiles_;
  return kernels_.compute().fetch<float>(sums_ + tile * floats * sizeof(float), floats);
}

Address CrossSpectra::factor(double loading, std::optional<Tiles> part) const {
  const auto [first, tiles] = part.value_or(Tiles{0, tiles_});
  for (int column = 0; column < microphones_; ++column) {
    kernels_.run(
        "factor_column", kTile, tiles * microphones_,
        {from_tile(sums_, first, triangle_floats() / tiles_), from_tile(levels_, first, kTile)},
        {factors_}, FactorParameters{microphones_, tiles, column, static_cast<float>(loading)});
  }
  return factors_;
}

Address CrossSpectra::find_basis() const {
  // An eigenvector that is 1 dB weaker than the last one wanted is left at a thousandth.
  constexpr int kSteps = 30;
  const VectorParameters parameters{microphones_, tiles_, vectors_};
  Address basis = first_basis_;
  for (int step = 0; step < kSteps; ++step) {
    const Address next = bases_.at(step % 2);
    kernels_.run("multiply_basis", kTile, tiles_ * microphones_, {sums_, levels_, basis}, {next},
                 parameters);
    kernels_.run("orthonormalise", kTile, tiles_, {}, {next}, parameters);
    basis = next;
  }
  return basis;
}

}  // namespace headrace::beam
