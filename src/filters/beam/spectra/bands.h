#pragma once

#include "base/notices.h"
#include "filters/beam/fourier.h"
#include "filters/options.h"

namespace headrace::beam {

// The square of 20 µPa.
constexpr double kHearingThreshold = 4e-10;

// The factor on a mean square at that frequency, by IEC 61672-1.
double a_weight(double hertz);

// A band, and the bins that it has in blocks of some length.
struct NamedBand {
  // Its centre, or else its edges, in hertz but without the unit.
  std::string name() const;

  std::optional<double> centre;  // none for one that was given by its edges
  Band edges;
  Bins bins;
  // Its part of a total. Bands round nominal centres overlap or leave gaps, and these do neither.
  Bins share = bins;
  double gain = 1;  // on its mean squares
};

// The band of all the bins that lie between those edges.
NamedBand band_between(Band edges, int block, double rate);

// What --band and --bands-per-octave ask for.
class BandChoice {
 public:
  void declare(OptionTable& options);

  bool is_given() const { return has_all_ || !spans_.empty(); }
  void take_all() { has_all_ = true; }
  // As in "third octaves".
  std::string kind() const;

  // Gives third octaves and narrower ones the A-weight of their centres, as reports do. False for
  // wider ones, which must be weighted bin by bin.
  bool weigh_by_centre(std::vector<NamedBand>& bands) const;

  // If blocks of `block` samples leave a band without a bin, the length that resolves them all.
  std::optional<int> longer_block(int block, double rate) const;
  // Rising, and each once. Throws UsageError for one above Nyquist, or with no bin.
  std::vector<NamedBand> resolve(int block, double rate, Notices& notices) const;

 private:
  void add(const Setting& given);
  Band edges_of(double centre) const;
  std::vector<double> given_centres() const;
  std::vector<NamedBand> single_bins(int block, double rate) const;

  std::vector<Band> spans_;  // of centres, with both ends; they are equal for one band
  bool has_all_ = false;
  int per_octave_ = 3;
};

}  // namespace headrace::beam
