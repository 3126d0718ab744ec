#pragma once

#include <array>
#include <complex>
#include <optional>

#include "filters/beam/acoustics.h"
#include "filters/beam/kernels/kernels.h"

namespace headrace::beam {

// For each bin, the sum over blocks of x x*, and what is worked out from it. All of it stays on the
// device; kernels/parameters.h gives the layouts.
class CrossSpectra {
 public:
  struct Needs {
    bool factors = false;
    int basis_vectors = 0;
  };

  // Some of the tiles of bins. By default, all.
  struct Tiles {
    int first;
    int count;
  };

  // Throws Error if the matrices would be too large.
  CrossSpectra(const Kernels& kernels, int microphones, int bins, Needs needs);

  void clear() const;
  // `keep` scales what was summed before.
  void add(Address spectra, int signal_pitch, int blocks, float keep,
           std::optional<Tiles> part = {}) const;
  // Clears the rows and columns of those that are left out. Again after each add().
  void leave_out(const Microphones& microphones);

  Address sums() const { return sums_; }
  // The mean of each diagonal, as of the last add().
  Address levels() const { return levels_; }
  // Of the matrices over their levels, with `loading` added to the diagonal. It starts with
  // the first tile of `part`.
  Address factor(double loading, std::optional<Tiles> part = {}) const;
  // Orthonormal vectors that span the strongest eigenvectors.
  Address find_basis() const;

  // On the host, once all commands so far are done.
  std::vector<float> fetch_tile(int tile) const;

 private:
  size_t triangle_floats() const {
    return size_t{kCell} * tiles_ * microphones_ * (microphones_ + 1) / 2;
  }
  // Of `address`, which has so many floats for each tile.
  static Address from_tile(Address address, int tile, size_t floats) {
    return address + sizeof(float) * floats * tile;
  }

  const Kernels& kernels_;
  int microphones_;
  int tiles_;
  int vectors_;
  Address sums_;
  Address excess_;
  Address levels_;
  std::vector<int32_t> marks_;
  Address stored_marks_;
  Address factors_;
  Address first_basis_;
  std::array<Address, 2> bases_;
};

// One bin's matrix of the microphones that work, row by row, from the tile that holds it.
std::vector<std::complex<double>> matrix_in(const std::vector<float>& tile, int bin,
                                            const Microphones& microphones);

// The most bins whose matrices of that size are allowed.
int max_bins(int rows, int columns);
// Throws Error if matrices of that size for each bin would take over a gigabyte.
void check_matrix_size(int bins, int rows, int columns);

}  // namespace headrace::beam
