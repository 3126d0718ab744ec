#pragma once

#include <vector>

#include "filters/beam/kernels/kernels.h"

namespace headrace::beam {

enum class Taper { rectangular, hann, hamming, blackman, bartlett };

// Symmetric, as NumPy's are, and scaled so that a spectrum's squares add up to the mean square of
// the sound.
std::vector<double> make_taper(Taper taper, int block);
// For blocks that overlap by half and are tapered twice: its squares add up to one.
std::vector<double> make_sine_taper(int block);

// Throws UsageError unless --block is within what the array allows.
void require_block_within(int block, double shortest, int longest);

// In hertz, up to but not including `high`.
struct Band {
  double low = 0;
  double high = 0;
};

struct Bins {
  int first = 0;
  int count = 0;

  // Those from `low` up to but not including `high`, in cycles a block.
  static Bins between(double low, double high, int block);
  // Never the first and the last bin, which have no phase. Throws UsageError if none is left.
  static Bins in(Band band, int block, double rate);
};

// Transforms blocks of sound, all channels at once. kernels/parameters.h gives the layouts.
class Fourier {
 public:
  // A block is as long as the taper: a power of two, from 16 on.
  Fourier(const Kernels& kernels, const std::vector<double>& taper, int hop, int channels,
          int max_blocks, Bins bins);

  // The signals from one tile of bins to the next, in spectra that hold `max_blocks`.
  int signal_pitch() const { return parameters_.signal_pitch; }
  Address allocate_spectra() const { return allocate_spectra(parameters_.bins); }
  Address allocate_spectra(int bins) const;

  // Only the first `length` samples are read, and silence follows.
  void forward(Address samples, int64_t length, int blocks, Address spectra) const;
  // Other bins of the blocks that forward() was last given.
  void extract(Bins bins, int blocks, Address spectra) const;
  void whiten(int blocks, Address spectra) const;
  // For spectra of all bins, just `blocks` in a tile, and a hop of half a block. Tapers the blocks
  // again and overlaps them. Gives a hop for each, but at most `length` samples; `tails` holds the
  // rest of the last one from call to call.
  void inverse(Address spectra, int blocks, Address tails, Address samples, int64_t length) const;

 private:
  FourierParameters parameters_for(int blocks, int64_t length) const;
  int columns_for(int signals) const;
  void transform(int signals) const;

  const Kernels& kernels_;
  FourierParameters parameters_;
  Address starts_;
  // Those of a lone block, which go on past its channels so that a vector of them is one load.
  Address lone_starts_;
  Address taper_;
  Address reversed_;
  Address roots_;
  Address cells_;
};

}  // namespace headrace::beam
