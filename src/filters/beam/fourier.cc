#include "filters/beam/fourier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "base/error.h"

namespace headrace::beam {

std::vector<double> make_taper(Taper taper, int block) {
  std::vector<double> weights(block, 1);
  for (int n = 0; n < block; ++n) {
    const double place = 2.0 * n / (block - 1) - 1;
    const double wave = std::cos(std::numbers::pi * place);
    switch (taper) {
      case Taper::rectangular: break;
      case Taper::hann: weights[n] = 0.5 + 0.5 * wave; break;
      case Taper::hamming: weights[n] = 0.54 + 0.46 * wave; break;
      case Taper::blackman: weights[n] = 0.42 + 0.5 * wave + 0.08 * (2 * wave * wave - 1); break;
      case Taper::bartlett: weights[n] = 1 - std::abs(place); break;
    }
  }
  const double energy = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  const double scale = std::sqrt(2 / (block * energy));
  for (double& weight : weights) weight *= scale;
  return weights;
}

std::vector<double> make_sine_taper(int block) {
  std::vector<double> weights(block);
  for (int n = 0; n < block; ++n) weights[n] = std::sin(std::numbers::pi * (n + 0.5) / block);
  return weights;
}

void require_block_within(int block, double shortest, int longest) {
  if (block < shortest || block > longest) {
    throw UsageError("--block must be from {:.0f} to {} for this array, not {}",
                     std::ceil(shortest), longest, block);
  }
}

Bins Bins::between(double low, double high, int block) {
  const auto first_from = [&](double cycles) {
    return static_cast<int>(std::clamp(std::ceil(cycles), 0.0, block / 2.0 + 1));
  };
  return {first_from(low), std::max(0, first_from(high) - first_from(low))};
}

Bins Bins::in(Band band, int block, double rate) {
  if (band.low >= rate / 2)
    throw UsageError("the band starts at {:.6g} Hz, and sound at a rate of {} Hz ends at {} Hz",
                     band.low, rate, rate / 2);
  const Bins bins = Bins::between(std::max(band.low * block / rate, 1.0),
                                  std::min(band.high * block / rate, block / 2.0), block);
  if (bins.count == 0) {
    throw UsageError(
        "no bin lies from {:.6g} to {:.6g} Hz, since they are {:.6g} Hz apart; raise --block, or "
        "widen the band",
        band.low, band.high, rate / block);
  }
  return bins;
}

Fourier::Fourier(const Kernels& kernels, const std::vector<double>& taper, int hop, int channels,
                 int max_blocks, Bins bins)
    : kernels_(kernels),
      parameters_{.log_half = std::countr_zero(taper.size() / 2),
                  .channels = channels,
                  .first_bin = bins.first,
                  .bins = bins.count,
                  .signal_pitch = max_blocks * channels} {
  const int half = 1 << parameters_.log_half;
  std::vector<int32_t> starts(tiles_for(signal_pitch()) * kTile);
  for (int signal = 0; signal < std::ssize(starts); ++signal)
    starts[signal] = signal / channels * hop * channels + signal % channels;
  std::vector<int32_t> reversed(half);
  for (int i = 1; i < half; ++i) reversed[i] = reversed[i / 2] / 2 + i % 2 * half / 2;
  std::vector<std::complex<float>> roots(half + 1);
  for (int k = 0; k <= half; ++k) roots[k] = std::polar(1.0, -std::numbers::pi * k / half);
  // Both untangle and tangle double their signals.
  std::vector<float> halved(taper.size());
  std::transform(taper.begin(), taper.end(), halved.begin(),
                 [](double weight) { return weight / 2; });

  Compute& compute = kernels.compute();
  cells_ = kernels.allocate_zeros(starts.size() * taper.size());
  starts_ = compute.store(starts);
  std::iota(starts.begin(), starts.end(), 0);
  lone_starts_ = compute.store(std::move(starts));
  taper_ = compute.store(std::move(halved));
  reversed_ = compute.store(std::move(reversed));
  roots_ = compute.store(std::move(roots));
}

Address Fourier::allocate_spectra(int bins) const {
  return kernels_.allocate_floats(size_t{kCell} * tiles_for(bins) * signal_pitch());
}

FourierParameters Fourier::parameters_for(int blocks, int64_t length) const {
  FourierParameters parameters = parameters_;
  parameters.signals = blocks * parameters.channels;
  parameters.values = static_cast<int>(std::min<int64_t>(length * parameters.channels, INT32_MAX));
  return parameters;
}

// A live packet has only a few signals, and a CPU is spared the rest of their tile.
int Fourier::columns_for(int signals) const {
  return kernels_.wants_many_items() ? kTile : std::min<int>(signals, kTile);
}

void Fourier::transform(int signals) const {
  const int stages = parameters_.log_half;
  const int parts = kernels_.wants_many_items() ? 1 << (stages - kStagesInPass) : 1;
  const int at_once = kernels_.wants_many_items() ? int{kStagesInPass} : stages;
  for (int stage = 0; stage < stages; stage += at_once) {
    kernels_.run("butterflies", columns_for(signals), tiles_for(signals) * parts, {roots_},
                 {cells_},
                 ButterflyParameters{stages, tiles_for(signals), parts, stage,
                                     std::min(stage + at_once, stages)});
  }
}

void Fourier::forward(Address samples, int64_t length, int blocks, Address spectra) const {
  const FourierParameters p = parameters_for(blocks, length);
  kernels_.run("cut_blocks", columns_for(p.signals), tiles_for(p.signals) << p.log_half,
               {samples, blocks == 1 ? lone_starts_ : starts_, taper_, reversed_}, {cells_}, p);
  transform(p.signals);
  extract({p.first_bin, p.bins}, blocks, spectra);
}

void Fourier::extract(Bins bins, int blocks, Address spectra) const {
  FourierParameters p = parameters_for(blocks, 0);
  p.first_bin = bins.first;
  p.bins = bins.count;
  kernels_.run("untangle", kTile, tiles_for(p.bins) * p.signals, {cells_, roots_}, {spectra}, p);
}

void Fourier::whiten(int blocks, Address spectra) const {
  const FourierParameters p = parameters_for(blocks, 0);
  kernels_.run("whiten", kTile, tiles_for(p.bins) * p.signals, {}, {spectra}, p);
}

void Fourier::inverse(Address spectra, int blocks, Address tails, Address samples,
                      int64_t length) const {
  FourierParameters p = parameters_for(blocks, length);
  p.signal_pitch = p.signals;
  kernels_.run("tangle", columns_for(p.signals), tiles_for(p.signals) << p.log_half,
               {spectra, roots_, reversed_}, {cells_}, p);
  transform(p.signals);
  kernels_.run("overlap_blocks", p.channels, 1 << p.log_half, {cells_, taper_}, {tails, samples},
               p);
}

}  // namespace headrace::beam
