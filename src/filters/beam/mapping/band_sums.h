#pragma once

#include "filters/beam/fourier.h"

namespace headrace::beam {

// The bins that lie in any of the bands, each once and rising.
std::vector<int32_t> bins_in(const std::vector<Bins>& bands);

// Adds the maps of single bins into a map for each band.
class BandSums {
 public:
  // A band of `is_mean` is divided by its count of bins. Of each map's `points`, the first
  // `targets` are given. There is a gain for each of bins_in(), and perhaps for each band.
  BandSums(const Kernels& kernels, const std::vector<Bins>& bands, bool is_mean, int targets,
           int points, const std::vector<float>& gains, const std::vector<double>& band_gains);

  // `maps` and `weights` are those of `count` of bins_in(), from the one at `first`. Calls go
  // through them in order. Each value is raised to `least` before it is weighed.
  void add(Address maps, Address weights, int first, int count, float least) const;
  void clear() const;
  // The maps one after another, without padding.
  Address packed() const;

 private:
  int bands() const { return static_cast<int>(spans_.size()); }

  const Kernels& kernels_;
  int targets_;
  int points_;
  std::vector<BandSpan> spans_;
  Address stored_spans_;
  Address gains_;
  Address sums_;
  Address packed_;
};

}  // namespace headrace::beam
