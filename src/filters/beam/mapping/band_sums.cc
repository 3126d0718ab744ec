#include "filters/beam/mapping/band_sums.h"

#include <algorithm>

namespace headrace::beam {

std::vector<int32_t> bins_in(const std::vector<Bins>& bands) {
  std::vector<int32_t> bins;
  for (const Bins& band : bands) {
    const int first = bins.empty() ? band.first : std::max(band.first, bins.back() + 1);
    for (int bin = first; bin < band.first + band.count; ++bin) bins.push_back(bin);
  }
  return bins;
}

BandSums::BandSums(const Kernels& kernels, const std::vector<Bins>& bands, bool is_mean,
                   int targets, int points, const std::vector<float>& gains,
                   const std::vector<double>& band_gains)
    : kernels_(kernels), targets_(targets), points_(points) {
  const std::vector<int32_t> bins = bins_in(bands);
  for (const Bins& band : bands) {
    const auto first = static_cast<int>(std::ranges::lower_bound(bins, band.first) - bins.begin());
    spans_.push_back({first, first + band.count, is_mean ? 1 / static_cast<float>(band.count) : 1});
  }
  for (size_t i = 0; i < band_gains.size(); ++i)
    spans_[i].scale *= static_cast<float>(band_gains[i]);
  stored_spans_ = kernels.compute().store(spans_);
  gains_ = kernels.compute().store(gains);
  sums_ = kernels.allocate_floats(bands.size() * points_);
  if (bands.size() > 1) packed_ = kernels.allocate_floats(bands.size() * targets_);
}

void BandSums::add(Address maps, Address weights, int first, int count, float least) const {
  const auto from = std::ranges::find_if(spans_, [&](BandSpan span) { return span.end > first; });
  const auto to = std::ranges::lower_bound(spans_, first + count, {}, &BandSpan::first);
  const size_t skipped = from - spans_.begin();
  const BandSumParameters sum{points_, static_cast<int>(to - from), first, count, least};
  kernels_.run("add_bins", kTile, sum.bands * points_ / kTile,
               {maps, weights, gains_, stored_spans_ + skipped * sizeof(BandSpan)},
               {sums_ + skipped * points_ * sizeof(float)}, sum);
}

void BandSums::clear() const { kernels_.clear(sums_, spans_.size() * points_); }

Address BandSums::packed() const {
  if (bands() == 1) return sums_;
  kernels_.run("pack_maps", targets_, bands(), {sums_}, {packed_},
               PackParameters{targets_, points_, bands()});
  return packed_;
}

}  // namespace headrace::beam
