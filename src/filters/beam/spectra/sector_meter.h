#pragma once

#include <map>
#include <span>

#include "filters/beam/spectra/bands.h"
#include "filters/beam/spectra/sectors.h"

namespace headrace::beam {

// How a method's map gives the mean square of a source.
enum class SourceRule {
  // The sum over the sector, divided by that of the point spread function of a source at its peak.
  power_integration,
  sum,
  peak
};

// Of a sector in a band, as mean squares.
struct Reading {
  void add(const Reading& other, double weight = 1) {
    integral += weight * other.integral;
    source += weight * other.source;
  }

  double integral = 0;
  double source = 0;
  bool is_slope = false;  // the map rises beyond the sector's edge
};

// For each sector, a reading for each band and then the total.
using Readings = std::vector<std::vector<Reading>>;

// Reads sectors off maps. It needs the maps of pieces of the bands, since a point spread function
// changes too much within a band.
class SectorMeter {
 public:
  struct Setup {
    std::vector<Sector> sectors;
    std::vector<NamedBand> bands;
    Grid grid;
    SourceRule rule = SourceRule::sum;
    // For the point spread function.
    Microphones microphones;
    Steering steering = Steering::true_level;
    bool removes_diagonal = true;
    double bin_width = 0;
    // Bands with no centre are A-weighted here, piece by piece.
    bool weighs_pieces = false;
    SectorPoints picking = SectorPoints::inside;
    // The total also has the rest of `more`, below and above the bands.
    bool totals_more = false;
  };

  // The pieces cover the bands, and `more`.
  SectorMeter(Setup setup, Bins more);

  // They rise, and do not overlap.
  const std::vector<Bins>& pieces() const { return pieces_; }
  std::vector<size_t> point_counts() const;

  // For the maps from now on. As in Microphones, empty marks are for none.
  void leave_out(std::vector<bool> marks);

  // Both take a map for each piece. This one adds those of the band into `map`.
  void join(std::span<const float> maps, const NamedBand& band, std::span<float> map) const;
  Readings read(std::span<const float> maps);

 private:
  // The first and the end.
  std::pair<size_t, size_t> pieces_in(Bins bins) const;
  double gain_of(const NamedBand& band, size_t piece) const;
  double middle_of(size_t piece) const;
  Reading read(size_t sector, const NamedBand& band, std::span<const float> maps,
               std::span<const float> map);
  bool rises_from(int point, std::span<const float> map) const;
  double spread_sum(size_t sector, size_t piece, int source);

  Setup setup_;
  std::vector<NamedBand> shares_;  // of the total
  std::vector<Bins> pieces_;
  std::vector<std::vector<int>> points_;
  std::vector<std::vector<Arrival>> weights_;  // of each point, once it is needed
  std::map<std::tuple<size_t, size_t, int>, double> spread_sums_;
};

}  // namespace headrace::beam
