#include "filters/beam/tone_search.h"

#include <algorithm>
#include <utility>

namespace headrace::beam {
namespace {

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
  long_fourier_.emplace(kernels, scaled_for_power(make_taper(Taper::hann, length)), length,
                        microphones, long_blocks, bins);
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
