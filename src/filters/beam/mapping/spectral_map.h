#pragma once

#include "filters/beam/cross_spectra.h"
#include "filters/beam/fourier.h"
#include "filters/beam/mapping/band_sums.h"
#include "filters/beam/mapping/damas.h"
#include "filters/beam/mapping/eigenvectors.h"
#include "filters/beam/mapping/tones.h"
#include "filters/beam/mapping/windowed_map.h"

namespace headrace::beam {

enum class SpectralMethod {
  // These give mean squares, summed over the bins.
  conventional,
  mvdr,
  clean_sc,
  damas,
  orthogonal,
  functional,
  // The mean over the bins of each one's pseudo-spectrum over its peak.
  music,
  // The mean over bins and pairs of microphones of the cosine of their phase error.
  srp_phat
};

struct SpectralOptions {
  SpectralMethod method = SpectralMethod::conventional;
  Steering steering = Steering::true_level;
  bool removes_diagonal = true;  // not for mvdr, music or functional
  int block = 1024;
  int hop = 512;
  Taper taper = Taper::hann;
  Bins bins;
  // If any, a map for each in place of that of `bins`. They rise by their first bins, and may
  // overlap or leave gaps.
  std::vector<Bins> bands;
  std::vector<double> band_gains;               // none, or a factor on each one's map
  double (*weighting)(double hertz) = nullptr;  // the factor on each bin's map
  std::optional<double> loading;                // of MVDR; none: more for fewer blocks
  // None: one for MUSIC, and for orthogonal half the microphones, up to 16.
  std::optional<int> sources;
  // Added to MUSIC's divisor, which is from 0 to 1. More makes its peaks wider.
  double min_divisor = 1e-6;
  double damping = 0.6;  // of CLEAN-SC
  // CLEAN-SC's steps at most, or else twice the microphones. DAMAS's sweeps, as Damas says.
  std::optional<int> iterations;
  double exponent = 4;  // of functional
  // Where a search of directions also seeks steady tones. It needs the usual taper and overlap.
  std::optional<Band> tone_band;
};

// Maps from the cross-spectra of each window. A frame has the rows of each band in turn.
class SpectralMap final : public WindowedMap {
 public:
  SpectralMap(Survey survey, const SpectralOptions& options);

  double cpu_seconds_per_frame(int64_t length) const override;

 private:
  Cutting set_up() override;
  void add(Address samples, int blocks, int64_t earlier) override;
  Address finish(int64_t blocks) override;

  bool is(SpectralMethod method) const { return options_.method == method; }
  bool has_eigenvectors() const {
    return is(SpectralMethod::orthogonal) || is(SpectralMethod::functional);
  }
  int sources(int working) const;
  double diagonal_scale() const;
  // Steering cells, with the gains and delays that `of` gives for each target.
  std::vector<float> cells_of(const std::function<std::vector<Arrival>(const Target&)>& of) const;
  // Gives the device the weights of the microphones that work.
  void steer();
  FormParameters describe_forms() const;
  // Where their maps are, each over its bin's level.
  Address map_bins(const BinMaps& bins, Address matrices) const;
  void clean(const FormParameters& forms, Address numbers) const;

  SpectralOptions options_;  // its bins span its bands, of which it has one at least
  std::vector<int32_t> mapped_bins_;
  std::optional<Fourier> fourier_;
  std::optional<CrossSpectra> cross_;
  std::optional<ToneSearch> tones_;
  std::optional<BandSums> band_sums_;
  std::optional<Damas> damas_;
  std::optional<Eigenvectors> eigenvectors_;
  int bins_at_once_ = 0;
  Address spectra_;
  Address steering_;
  Address energies_;  // of each point's weights
  Address bin_numbers_;
  // For each of the bins in hand.
  Address forms_;
  Address maps_;
  Address peaks_;
  Address weights_;
  Address clean_states_;
  Address sources_;
};

}  // namespace headrace::beam
