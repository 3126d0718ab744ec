#pragma once

// Steady tones in the spectrum of an array's sound, and where they come from. SRP-PHAT and MUSIC
// count every bin alike, so they lose a tone among the bins of noise, and take it to be at the
// middle of its bin.

#include <complex>
#include <functional>
#include <optional>

#include "filters/beam/cross_spectra.h"
#include "filters/beam/fourier.h"
#include "filters/beam/mapping/windowed_map.h"

namespace headrace::beam {

// A window's cross-spectra, from blocks under a Hann taper that overlap by half at most.
struct HeardSpectrum {
  std::vector<Point> places;  // of the microphones that work
  double speed_of_sound = 0;
  double bin_width = 0;  // in hertz
  int64_t blocks = 0;
  std::vector<float> levels;  // the mean of the blocks, from bin 0 on
  // A bin's matrix, row by row.
  std::function<std::vector<std::complex<double>>(int bin)> matrix;
};

// Sums the cross-spectra in which a search of directions seeks tones. Those of the search's own
// blocks are too coarse for mains hum and its harmonics, so longer blocks give the low bins again.
class ToneSearch {
 public:
  // A long block takes so many of the search's hops. Segments of whole long blocks make the result
  // the same for every size of segment.
  static constexpr int kHopsInLongBlock = 8;

  // The search's blocks have a Hann taper and overlap by half. `survey` must outlive this.
  ToneSearch(const Kernels& kernels, const Survey& survey, const Fourier& fourier, int block,
             int max_blocks, Band band);

  // The segment that the search's Fourier was last given.
  void add(Address samples, int blocks, bool starts_window);
  // Puts any tones that count among so many sources into the map of the `mapped` bins.
  void add_to(Address map, Bins mapped, int sources);

 private:
  struct Sums {
    Sums(const Kernels& kernels, const Fourier& fourier, int microphones, Bins own_bins,
         double width);

    Bins bins;
    double bin_width;
    Address spectra;
    CrossSpectra cross;
    int64_t blocks = 0;
  };

  HeardSpectrum fetch(Sums& sums) const;

  const Kernels& kernels_;
  const Survey& survey_;
  const Fourier& fourier_;
  int block_;
  Band band_;
  Sums coarse_;
  std::optional<Fourier> long_fourier_;
  std::optional<Sums> fine_;
  bool has_told_alias_ = false;
};

}  // namespace headrace::beam
