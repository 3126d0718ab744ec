#include "filters/beam/spectra/sector_meter.h"

#include <algorithm>
#include <complex>
#include <numbers>
#include <set>

namespace headrace::beam {
namespace {

// From a table, which is within 0.001 radians and several times as fast as a sine.
std::complex<double> phasor_of(double cycles) {
  constexpr int kSteps = 4096;
  static const std::vector<std::complex<double>> kPhasors = [] {
    std::vector<std::complex<double>> all(kSteps);
    for (int i = 0; i < kSteps; ++i) all[i] = std::polar(1.0, 2 * std::numbers::pi * i / kSteps);
    return all;
  }();
  return kPhasors[static_cast<int64_t>(cycles * kSteps + (cycles < 0 ? -0.5 : 0.5)) & (kSteps - 1)];
}

}  // namespace

SectorMeter::SectorMeter(Setup setup, Bins more) : setup_(std::move(setup)) {
  // Over a twelfth of an octave, a main lobe's area changes by half a decibel.
  constexpr double kPieceWidth = 0.06;
  std::vector<Bins> wholes{more};
  for (const NamedBand& band : setup_.bands) wholes.insert(wholes.end(), {band.bins, band.share});
  for (const NamedBand& band : setup_.bands) shares_.emplace_back(band).bins = band.share;
  if (setup_.totals_more) {
    const int end = shares_.back().bins.first + shares_.back().bins.count;
    for (const Bins rest : {Bins{more.first, shares_.front().bins.first - more.first},
                            Bins{end, more.first + more.count - end}}) {
      if (rest.count > 0) shares_.push_back({.bins = rest});
    }
  }
  std::set<int> cuts;
  for (const Bins bins : wholes) cuts.insert({bins.first, bins.first + bins.count});
  for (auto cut = cuts.begin(); std::next(cut) != cuts.end(); ++cut) {
    const auto covers = [&](Bins bins) {
      return bins.first <= *cut && *cut < bins.first + bins.count;
    };
    if (std::ranges::none_of(wholes, covers)) continue;
    for (int first = *cut; first < *std::next(cut); first += pieces_.back().count) {
      int count = *std::next(cut) - first;
      if (setup_.rule == SourceRule::power_integration || setup_.weighs_pieces)
        count = std::clamp(static_cast<int>(first * kPieceWidth), 1, count);
      pieces_.push_back({first, count});
    }
  }
  for (const Sector& sector : setup_.sectors)
    points_.push_back(sector.points_in(setup_.grid, setup_.picking));
}

std::vector<size_t> SectorMeter::point_counts() const {
  std::vector<size_t> counts(points_.size());
  std::ranges::transform(points_, counts.begin(), std::ranges::size);
  return counts;
}

void SectorMeter::leave_out(std::vector<bool> marks) {
  marks.resize(setup_.microphones.places.size());
  if (!setup_.microphones.leave_out(marks)) return;
  weights_.clear();
  spread_sums_.clear();
}

std::pair<size_t, size_t> SectorMeter::pieces_in(Bins bins) const {
  const auto from = [&](int bin) {
    return std::ranges::lower_bound(pieces_, bin, {}, &Bins::first) - pieces_.begin();
  };
  return {from(bins.first), from(bins.first + bins.count)};
}

// In hertz.
double SectorMeter::middle_of(size_t piece) const {
  return (pieces_[piece].first + (pieces_[piece].count - 1) / 2.0) * setup_.bin_width;
}

double SectorMeter::gain_of(const NamedBand& band, size_t piece) const {
  return setup_.weighs_pieces && !band.centre ? a_weight(middle_of(piece)) : band.gain;
}

void SectorMeter::join(std::span<const float> maps, const NamedBand& band,
                       std::span<float> map) const {
  std::ranges::fill(map, 0.0F);
  for (auto [piece, end] = pieces_in(band.bins); piece < end; ++piece) {
    const auto gain = static_cast<float>(gain_of(band, piece));
    for (size_t i = 0; i < map.size(); ++i) map[i] += gain * maps[piece * map.size() + i];
  }
}

Readings SectorMeter::read(std::span<const float> maps) {
  Readings readings(setup_.sectors.size());
  std::vector<float> map(setup_.grid.shape().samples());
  std::vector<Reading> totals(readings.size());
  for (const NamedBand& band : setup_.bands) {
    join(maps, band, map);
    for (size_t sector = 0; sector < readings.size(); ++sector)
      readings[sector].push_back(read(sector, band, maps, map));
  }
  for (const NamedBand& share : shares_) {
    join(maps, share, map);
    for (size_t sector = 0; sector < readings.size(); ++sector)
      totals[sector].add(read(sector, share, maps, map));
  }
  for (size_t sector = 0; sector < readings.size(); ++sector)
    readings[sector].push_back(totals[sector]);
  return readings;
}

Reading SectorMeter::read(size_t sector, const NamedBand& band, std::span<const float> maps,
                          std::span<const float> map) {
  const std::vector<int>& points = points_[sector];
  const int peak = std::ranges::max(points, {}, [&](int point) { return map[point]; });
  Reading reading{.is_slope = setup_.rule != SourceRule::sum && rises_from(peak, map)};
  for (auto [piece, end] = pieces_in(band.bins); piece < end; ++piece) {
    double sum = 0;
    for (const int point : points) sum += maps[piece * map.size() + point];
    sum *= gain_of(band, piece);
    reading.integral += sum;
    if (setup_.rule == SourceRule::power_integration && sum > 0)
      reading.source += sum / spread_sum(sector, piece, peak);
  }
  if (setup_.rule == SourceRule::sum) reading.source = reading.integral;
  if (setup_.rule == SourceRule::peak) reading.source = map[peak];
  return reading;
}

bool SectorMeter::rises_from(int point, std::span<const float> map) const {
  const int rows = setup_.grid.y.count;
  for (int i = std::max(point / rows - 1, 0); i < std::min(point / rows + 2, setup_.grid.x.count);
       ++i) {
    for (int j = std::max(point % rows - 1, 0); j < std::min(point % rows + 2, rows); ++j) {
      if (map[i * rows + j] > map[point]) return true;
    }
  }
  return false;
}

// The sum over the sector of the map of a source whose mean square at the origin is 1.
double SectorMeter::spread_sum(size_t sector, size_t piece, int source) {
  constexpr size_t kMaxRemembered = 1 << 16;
  if (spread_sums_.size() > kMaxRemembered) spread_sums_.clear();
  const auto [known, is_new] = spread_sums_.try_emplace({sector, piece, source});
  double& sum = known->second;
  if (!is_new) return sum;

  const Microphones& array = setup_.microphones;
  const double hertz = middle_of(piece);
  const std::vector<Arrival> arrivals = array.arrivals_from({setup_.grid.place(source)});
  const double count = array.working();
  weights_.resize(setup_.grid.shape().samples());
  for (const int point : points_[sector]) {
    std::vector<Arrival>& weights = weights_[point];
    if (weights.empty()) weights = array.weights_for({setup_.grid.place(point)}, setup_.steering);
    std::complex<double> beam;
    double diagonal = 0;
    for (size_t m = 0; m < weights.size(); ++m) {
      const double gain = weights[m].gain * arrivals[m].gain;
      beam += gain * phasor_of(hertz * (weights[m].seconds - arrivals[m].seconds));
      diagonal += gain * gain;
    }
    sum += setup_.removes_diagonal ? std::max(std::norm(beam) - diagonal, 0.0) * count / (count - 1)
                                   : std::norm(beam);
  }
  return sum;
}

}  // namespace headrace::beam
