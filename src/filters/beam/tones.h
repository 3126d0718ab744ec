#pragma once

// Steady tones in the spectrum of an array's sound, and where they come from. SRP-PHAT and MUSIC
// count every bin alike, so they lose a tone among the bins of noise, and take it to be at the
// middle of its bin.

#include <complex>
#include <functional>
#include <optional>
#include <span>

#include "filters/beam/acoustics.h"
#include "filters/beam/fourier.h"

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

// The tones in a band of one spectrum, beside the rest of the sound in the mapped bins of a search.
class Tones {
 public:
  Tones(HeardSpectrum spectrum, const HeardSpectrum& searched, Band band, Bins mapped);

  // Whether any is so high.
  bool reach(double hertz) const;
  // Whether they are the first source.
  bool lead() const { return leads_; }
  // Whether they have a place among so many sources.
  bool count_among(int sources) const { return leads_ || (sources > 1 && is_beside_); }
  // Puts them into the map of the mapped bins. Its directions are `step` radians apart.
  void add_to(std::span<float> map, const std::vector<Target>& directions, double step,
              int sources) const;
  // In hertz, if a lone tone leads and other directions than its own fit it nearly as well.
  std::optional<double> aliased_pitch(const std::vector<Target>& directions) const;

 private:
  struct Tone {
    int bin;
    double place;  // in bins, and between them
    double power;
    std::vector<std::complex<double>> phases;  // at each microphone
  };

  void find_peaks(Band band, size_t most);
  void keep_coherent();
  std::optional<Tone> peak_at(int bin) const;
  bool measure_phases(Tone& tone) const;
  bool is_leakage(const HeardSpectrum& searched, int bin) const;
  double wavenumber(const Tone& tone) const;
  double fit(const Tone& tone, Point direction) const;
  std::vector<double> map_of_tones(const std::vector<Target>& directions, double step) const;

  HeardSpectrum spectrum_;
  std::vector<Tone> tones_;  // the strongest first
  double all_power_ = 0;
  bool has_other_source_ = false;
  bool leads_ = false;
  bool is_beside_ = false;
};

}  // namespace headrace::beam
