#include "filters/beam/mapping/tones.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

namespace headrace::beam {
namespace {

using Phasors = std::vector<std::complex<double>>;

// More strong peaks than this are a voice or a buzz, which fill enough bins to be found as they
// are.
constexpr size_t kMaxTones = 4;
// Those of a hum lie so close that they fill few.
constexpr size_t kMaxHarmonics = 12;
// 70 dB below a tone lie the products of its own rounding.
constexpr double kRoundingShare = 1e-7;
// A hum or a whistle takes the place of a talker only if it is 25 dB louder to the ear.
constexpr double kLeadingRatio = 316;

// Of power, as in IEC 61672.
double a_weighting(double hertz) {
  const auto pole = [&](double corner) { return hertz * hertz + corner * corner; };
  return 1.585 * std::pow(12194 * hertz * hertz, 4) /
         (std::pow(pole(20.6) * pole(12194), 2) * pole(107.7) * pole(737.9));
}

// The most of a tone's power that a Hann taper spreads into a bin so far from it.
double hann_leakage(double bins) {
  return std::pow(std::numbers::pi * bins * (bins * bins - 1), -2);
}

Phasors coherence_at(const HeardSpectrum& spectrum, int bin) {
  Phasors matrix = spectrum.matrix(bin);
  const size_t size = spectrum.places.size();
  std::vector<double> scales(size);
  for (size_t m = 0; m < size; ++m) {
    const double power = matrix[m * size + m].real();
    scales[m] = power > 0 ? 1 / std::sqrt(power) : 0;
  }
  for (size_t i = 0; i < matrix.size(); ++i) matrix[i] *= scales[i / size] * scales[i % size];
  return matrix;
}

// Of the power in those bins. It is told from their coherence, less what chance and a diffuse field
// explain.
double directional_share(const HeardSpectrum& spectrum, const std::vector<int>& bins) {
  if (bins.empty()) return 0;
  if (spectrum.blocks < 2) return 1;
  const std::vector<Point>& places = spectrum.places;
  // Some bins tell as much as all do, where there are many pairs.
  const size_t pairs = places.size() * (places.size() - 1) / 2;
  const size_t stride = std::clamp<size_t>(pairs * bins.size() / 20'000, 1, 8);
  double unexplained = 0;
  double terms = 0;
  for (size_t index = 0; index < bins.size(); index += stride) {
    const Phasors matrix = coherence_at(spectrum, bins[index]);
    const double wavenumber =
        2 * std::numbers::pi * bins[index] * spectrum.bin_width / spectrum.speed_of_sound;
    double shared = 0;
    double diffuse_energy = 1e-30;
    for (size_t i = 0; i < places.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        const std::complex<double> coherence = matrix[i * places.size() + j];
        const double angle = wavenumber * (places[i] - places[j]).length() + 1e-9;
        const double diffuse = std::sin(angle) / angle;
        unexplained += std::norm(coherence);
        shared += diffuse * coherence.real();
        diffuse_energy += diffuse * diffuse;
      }
    }
    const double diffuse_share = std::clamp(shared / diffuse_energy, 0.0, 1.0);
    unexplained -= diffuse_share * (2 * shared - diffuse_share * diffuse_energy);
    terms += static_cast<double>(pairs);
  }
  // Blocks that overlap are not quite independent.
  const double chance = 1.06 / static_cast<double>(spectrum.blocks);
  const double excess = unexplained / terms - chance;
  return excess > 0.002 + 6 * chance / std::sqrt(terms) ? std::sqrt(excess / (1 - chance)) : 0;
}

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

Tones::Tones(HeardSpectrum spectrum, const HeardSpectrum& searched, Band band, Bins mapped)
    : spectrum_(std::move(spectrum)) {
  find_peaks(band, spectrum_.bin_width < searched.bin_width ? kMaxHarmonics : kMaxTones);
  if (tones_.empty()) return;
  all_power_ = std::accumulate(spectrum_.levels.begin() + 2, spectrum_.levels.end(), 0.0);
  const double top = static_cast<double>(spectrum_.levels.size()) * spectrum_.bin_width;
  for (int bin = 0; bin < std::ssize(searched.levels); ++bin) {
    if (bin * searched.bin_width >= top) all_power_ += searched.levels[bin];
  }
  // In few blocks, a faint peak may be chance, and a talker beside it may go unnoticed.
  const auto are_faint = [&] {
    double power = 0;
    for (const Tone& tone : tones_) power += tone.power;
    return tones_.empty() || 2 * power * static_cast<double>(searched.blocks) < all_power_;
  };
  // Noise is mostly turned away here, before any matrix is fetched.
  if (!are_faint()) keep_coherent();
  if (are_faint()) return;

  std::vector<int> rest;
  double rest_power = 0;
  for (int bin = 0; bin < std::ssize(searched.levels); ++bin) {
    if (bin < mapped.first || bin >= mapped.first + mapped.count || is_leakage(searched, bin))
      continue;
    rest.push_back(bin);
    rest_power += searched.levels[bin];
  }
  const double other_power = directional_share(searched, rest) * rest_power;
  double loudness = 0;
  for (const Tone& tone : tones_)
    loudness += tone.power * a_weighting(tone.place * spectrum_.bin_width);
  has_other_source_ = other_power > 0;
  leads_ = loudness > kLeadingRatio * other_power;
  is_beside_ = loudness > other_power / 10;
}

bool Tones::reach(double hertz) const {
  return std::ranges::any_of(
      tones_, [&](const Tone& tone) { return tone.place * spectrum_.bin_width >= hertz; });
}

void Tones::find_peaks(Band band, size_t most) {
  // Bin 1 has the leakage of any offset.
  for (int bin = 2; bin + 1 < std::ssize(spectrum_.levels); ++bin) {
    const std::optional<Tone> tone = peak_at(bin);
    const double width = spectrum_.bin_width;
    if (tone && (tone->place + 0.5) * width >= band.low && (tone->place - 0.5) * width < band.high)
      tones_.push_back(*tone);
  }
  if (tones_.empty()) return;
  std::ranges::stable_sort(tones_, std::greater(), &Tone::power);
  const double strongest = tones_.front().power;
  if (tones_.size() > most && tones_[most].power > strongest / 100) tones_.clear();
  tones_.resize(std::min(tones_.size(), most));
}

void Tones::keep_coherent() {
  const double strongest = tones_.front().power;
  std::vector<Tone> heard;
  for (Tone& tone : tones_) {
    if (tone.power > 1e-4 * strongest && measure_phases(tone)) heard.push_back(std::move(tone));
  }
  tones_ = std::move(heard);
}

std::optional<Tones::Tone> Tones::peak_at(int bin) const {
  const std::vector<float>& levels = spectrum_.levels;
  if (!(levels[bin] > levels[bin + 1] && (levels[bin] >= levels[bin - 1]))) return std::nullopt;
  // The main lobe ends two bins from the tone.
  double floor = 0;
  double skirt = HUGE_VAL;
  for (const int way : {-1, 1}) {
    double lowest = HUGE_VAL;
    for (int distance = 2; distance <= 4; ++distance) {
      const int other = bin + way * distance;
      if (other < 2 || other >= std::ssize(levels)) break;
      lowest = std::min<double>(lowest, levels[other]);
      if (distance == 2) skirt = std::min(skirt, lowest);
    }
    if (std::isfinite(lowest)) floor = std::max(floor, lowest);
  }
  const double chance =
      1 / std::sqrt(static_cast<double>(spectrum_.blocks * std::ssize(spectrum_.places)));
  if (levels[bin] < floor * (1.5 + 10 * chance) ||
      skirt > floor * (1.2 + 4 * chance) + 0.05 * levels[bin])
    return std::nullopt;
  const auto size = [&](int at) { return std::sqrt(std::max(levels[at] - floor, 0.0)); };
  const double below = size(bin - 1);
  const double middle = size(bin);
  const double above = size(bin + 1);
  // This is exact for a Hann taper.
  return Tone{bin,
              bin + 2 * (above - below) / (below + 2 * middle + above),
              below * below + middle * middle + above * above,
              {}};
}

// False for what few microphones hear, such as hum in one cable.
bool Tones::measure_phases(Tone& tone) const {
  const Phasors matrix = coherence_at(spectrum_, tone.bin);
  const auto size = std::ssize(spectrum_.places);
  // Power iteration, for the strongest eigenvector.
  Phasors vector(size);
  for (int m = 0; m < size; ++m) vector[m] = std::polar(1.0, 2.4 * m * m);
  double eigenvalue = 0;
  for (int step = 0; step < 40; ++step) {
    Phasors next(size);
    double energy = 1e-300;
    for (int m = 0; m < size; ++m) {
      next[m] = std::inner_product(vector.begin(), vector.end(), matrix.begin() + m * size,
                                   std::complex<double>());
      energy += std::norm(next[m]);
    }
    eigenvalue = std::sqrt(energy);
    for (int m = 0; m < size; ++m) vector[m] = next[m] / eigenvalue;
  }
  tone.phases = std::move(vector);
  return eigenvalue - 1 > 0.25 * static_cast<double>(size - 1);
}

bool Tones::is_leakage(const HeardSpectrum& searched, int bin) const {
  double leaked = 0;
  for (const Tone& tone : tones_) {
    const double distance = std::abs(bin - tone.place * spectrum_.bin_width / searched.bin_width);
    if (distance < 2) return true;
    leaked += tone.power * (10 * hann_leakage(distance) + kRoundingShare);
  }
  return searched.levels[bin] < leaked;
}

double Tones::wavenumber(const Tone& tone) const {
  return 2 * std::numbers::pi * tone.place * spectrum_.bin_width / spectrum_.speed_of_sound;
}

// From 0 to 1.
double Tones::fit(const Tone& tone, Point direction) const {
  const std::vector<Point>& places = spectrum_.places;
  const Point wave = direction * wavenumber(tone);
  std::complex<double> sum;
  for (size_t m = 0; m < places.size(); ++m)
    sum += tone.phases[m] * std::polar(1.0, -places[m].dot(wave));
  return std::norm(sum) / static_cast<double>(places.size());
}

std::optional<double> Tones::aliased_pitch(const std::vector<Target>& directions) const {
  if (!leads_ || tones_.size() != 1) return std::nullopt;
  const Tone& tone = tones_.front();
  std::vector<double> fits(directions.size());
  std::ranges::transform(directions, fits.begin(),
                         [&](const Target& direction) { return fit(tone, direction.place); });
  const auto best = std::ranges::max_element(fits);
  const Point found = directions[best - fits.begin()].place;
  for (size_t i = 0; i < fits.size(); ++i) {
    // A dip between the two tells a grating lobe from the width of the main one.
    if (fits[i] > 0.9 * *best && fit(tone, (found + directions[i].place) * 0.5) < *best / 2)
      return tone.place * spectrum_.bin_width;
  }
  return std::nullopt;
}

// A peak for each tone, as sharp as MUSIC's, so that those of two sources do not run together. The
// highest is the share of the sound that fits there.
std::vector<double> Tones::map_of_tones(const std::vector<Target>& directions, double step) const {
  const std::vector<Point>& places = spectrum_.places;
  const auto size = static_cast<double>(places.size());
  Point centre;
  for (const Point& place : places) centre = centre + place * (1 / size);
  double spread = 0;
  for (const Point& place : places) spread += std::pow((place - centre).length(), 2) / size;

  std::vector<double> map(directions.size());
  std::vector<double> fits(directions.size());
  double fitting_power = 0;
  for (const Tone& tone : tones_) {
    std::ranges::transform(directions, fits.begin(),
                           [&](const Target& direction) { return fit(tone, direction.place); });
    const double best = std::ranges::max(fits);
    // No narrower than the step, or it would fall between the directions.
    const double width = 0.01 + spread * std::pow(wavenumber(tone) * step, 2);
    const double height = std::pow(tone.power / tones_.front().power, 0.25);
    for (size_t i = 0; i < map.size(); ++i) map[i] += height * width / (width + best - fits[i]);
    fitting_power += best * tone.power;
  }
  const double scale = std::min(fitting_power / all_power_, 1.0) / std::ranges::max(map);
  for (double& value : map) value *= scale;
  return map;
}

void Tones::add_to(std::span<float> map, const std::vector<Target>& directions, double step,
                   int sources) const {
  const std::vector<double> own = map_of_tones(directions, step);
  const double own_peak = std::ranges::max(own);
  const double peak = std::max<double>(std::ranges::max(map), 1e-30);
  const double mean =
      std::accumulate(map.begin(), map.end(), 0.0) / static_cast<double>(map.size());
  double own_scale = 1;
  double other_scale = 1;
  if (!leads_) {
    // Below the other sources, and above their side lobes.
    own_scale = std::lerp(mean, peak, 0.3) / own_peak;
  } else {
    other_scale = sources > 1 && has_other_source_ ? std::min(1.0, 0.5 * own_peak / peak) : 0;
  }
  for (size_t i = 0; i < map.size(); ++i)
    map[i] = static_cast<float>(std::max(own_scale * own[i], other_scale * map[i]));
}

// Bins no wider than this part the harmonics of 50 Hz.
constexpr double kHumBinWidth = 12.5;
constexpr double kHighestHum = 1500;

// From bin 0 to a little past `hertz`, since a peak is told by its neighbours.
Bins bins_for_tones(double hertz, int block, const Survey& survey) {
  const auto microphones = static_cast<int>(survey.microphones.places.size());
  const Bins bins = Bins::between(0, hertz * block / survey.rate + 6, block);
  return {0, std::min(bins.count, max_bins(microphones, microphones))};
}

}  // namespace

ToneSearch::Sums::Sums(const Kernels& kernels, const Fourier& fourier, int microphones,
                       Bins own_bins, double width)
    : bins(own_bins),
      bin_width(width),
      spectra(fourier.allocate_spectra(bins.count)),
      cross(kernels, microphones, bins.count, {}) {}

ToneSearch::ToneSearch(const Kernels& kernels, const Survey& survey, const Fourier& fourier,
                       int block, int max_blocks, Band band)
    : kernels_(kernels),
      survey_(survey),
      fourier_(fourier),
      block_(block),
      band_(band),
      coarse_(kernels, fourier, static_cast<int>(survey.microphones.places.size()),
              bins_for_tones(band.high, block, survey), survey.rate / block) {
  const int long_blocks = max_blocks / kHopsInLongBlock;
  if (long_blocks == 0 || coarse_.bin_width <= kHumBinWidth || band.low >= kHighestHum) return;
  const auto microphones = static_cast<int>(survey.microphones.places.size());
  const int length = kHopsInLongBlock * block / 2;
  const Bins bins = bins_for_tones(std::min(band.high, kHighestHum), length, survey);
  long_fourier_.emplace(kernels, make_taper(Taper::hann, length), length, microphones, long_blocks,
                        bins);
  fine_.emplace(kernels, *long_fourier_, microphones, bins, survey.rate / length);
}

void ToneSearch::add(Address samples, int blocks, bool starts_window) {
  const auto sum = [](Sums& sums, const Fourier& fourier, int count) {
    sums.cross.add(sums.spectra, fourier.signal_pitch(), count, sums.blocks > 0 ? 1 : 0);
    sums.blocks += count;
  };
  if (starts_window) coarse_.blocks = 0;
  fourier_.extract(coarse_.bins, blocks, coarse_.spectra);
  sum(coarse_, fourier_, blocks);
  if (!fine_) return;
  if (starts_window) fine_->blocks = 0;
  if (const int long_blocks = blocks / kHopsInLongBlock; long_blocks > 0) {
    long_fourier_->forward(samples, int64_t{blocks} * block_ / 2, long_blocks, fine_->spectra);
    sum(*fine_, *long_fourier_, long_blocks);
  }
}

HeardSpectrum ToneSearch::fetch(Sums& sums) const {
  const Microphones& array = survey_.microphones;
  sums.cross.leave_out(array);
  HeardSpectrum spectrum{
      .speed_of_sound = array.speed_of_sound,
      .bin_width = sums.bin_width,
      .blocks = sums.blocks,
      .levels = kernels_.compute().fetch<float>(sums.cross.levels(), sums.bins.count)};
  for (float& level : spectrum.levels) level /= static_cast<float>(sums.blocks);
  for (size_t m = 0; m < array.places.size(); ++m) {
    if (array.works(m)) spectrum.places.push_back(array.places[m]);
  }
  spectrum.matrix = [&sums, &array, fetched = -1, tile = std::vector<float>()](int bin) mutable {
    if (std::exchange(fetched, bin / kTile) != bin / kTile) tile = sums.cross.fetch_tile(fetched);
    return matrix_in(tile, bin, array);
  };
  return spectrum;
}

void ToneSearch::add_to(Address map, Bins mapped, int sources) {
  const HeardSpectrum coarse = fetch(coarse_);
  Tones tones(coarse, coarse, band_, mapped);
  // In one block, any noise is coherent.
  if (fine_ && fine_->blocks > 1) {
    Tones hum(fetch(*fine_), coarse, band_, mapped);
    if (hum.lead() && !(tones.lead() && tones.reach(kHighestHum))) tones = std::move(hum);
  }
  if (!tones.count_among(sources)) return;
  const std::vector<Target>& directions = survey_.targets;
  std::vector<float> values = kernels_.compute().fetch<float>(map, directions.size());
  const double step = (directions.at(survey_.shape.columns).place - directions[0].place).length();
  tones.add_to(values, directions, step, sources);
  kernels_.compute().replace(map, values);
  if (survey_.faults.notices == nullptr || has_told_alias_) return;
  if (const std::optional<double> hertz = tones.aliased_pitch(directions)) {
    has_told_alias_ = true;
    survey_.faults.notices->warn(
        fmt::format("a tone of {:.0f} Hz fits several directions nearly alike, since the "
                    "microphones are too far apart for it (spatial aliasing)",
                    *hertz));
  }
}

}  // namespace headrace::beam
