#include "filters/denoise/noise_meter.h"

#include <numbers>
#include <numeric>

namespace headrace::denoise {
namespace {

// Two small networks turn the quantiles into the square root of the likely level, the blocking,
// and the root of the least level. A layer is its biases, then each input's weights.
constexpr std::array kRegressionUnits{48, 24, 3};
// NOLINTBEGIN(modernize-avoid-c-arrays): the files give their lengths
constexpr float kLumaRegression[] = {
#include "filters/denoise/weights/luma_meter.inc"
};
constexpr float kChromaRegression[] = {
#include "filters/denoise/weights/chroma_meter.inc"
};
// NOLINTEND(modernize-avoid-c-arrays)

std::vector<float> regress(const float* weights, std::vector<float> values) {
  for (const int units : kRegressionUnits) {
    std::vector<float> next(weights, weights + units);
    weights += units;
    for (const float value : values) {
      for (float& unit : next) unit += value * *weights++;
    }
    for (float& unit : next) unit = std::max(unit, 0.0F);
    values = std::move(next);
  }
  return values;
}

int total_of(const Histogram& counts) { return std::accumulate(counts.begin(), counts.end(), 0); }

// In bins, as if each held its blocks evenly.
template <size_t kCount>
std::array<double, kCount> quantiles_of(const Histogram& counts,
                                        std::array<double, kCount> rising) {
  const int total = total_of(counts);
  int bin = 0;
  int below = 0;
  for (double& share : rising) {
    const double rank = share * total;
    while (total > 0 && static_cast<int>(rank) >= below + counts[bin]) below += counts[bin++];
    share = total > 0 ? bin + (rank - below) / counts[bin] : 0;
  }
  return rising;
}

double quantile(const Histogram& counts, double share) {
  return quantiles_of<1>(counts, {share})[0];
}

// The quietest blocks of each brightness show its noise. Where there are few, they may all be
// detail or motion, so the whole picture counts for more.
std::array<double, kBrightnesses> noise_by_brightness(const Histograms& histograms) {
  constexpr double kQuiet = 0.2;
  constexpr double kFewBlocks = 60;
  constexpr double kLargest = 0.5;
  const auto parts = std::span(histograms).subspan(kStatistics, kBrightnesses);
  Histogram all{};
  for (const Histogram& part : parts) std::ranges::transform(all, part, all.begin(), std::plus());
  std::array<double, kBrightnesses> result{};
  std::ranges::transform(parts, result.begin(), [&](const Histogram& part) {
    const double octaves = (quantile(part, kQuiet) - quantile(all, kQuiet)) / 4;
    const double trust = total_of(part) / (total_of(part) + kFewBlocks);
    return trust * std::clamp(octaves * std::numbers::ln2, -kLargest, kLargest);
  });
  return result;
}

// Dot crawl gathers at edges of colour, so most blocks show nothing of it.
Level crawl_level(const Histogram& crawl) {
  const double certainty = std::clamp((quantile(crawl, 0.95) - 14) / 5, 0.0, 2.0);
  const double strongest = std::max(quantile(crawl, 0.98) - 16, 0.0);
  const double likely = std::min(certainty, 1.0) * (1.4 + strongest * strongest / 250);
  return {likely, std::min(certainty, likely)};
}

std::optional<Noise> noise_of(std::span<const Histograms> survey) {
  std::optional<std::vector<float>> quantiles = summarise(survey[0]);
  if (!quantiles) return std::nullopt;
  const auto level_of = [](const std::vector<float>& results) {
    const double likely = std::min<double>(results[0] * results[0], 30);
    return Level{likely, std::min<double>(results[2] * results[2], likely)};
  };
  const std::vector<float> luma = regress(kLumaRegression, *quantiles);
  Noise noise{.luma = level_of(luma),
              .blocking = std::min<double>(luma[1], 1),
              .by_brightness = noise_by_brightness(survey[0])};
  // Compression's errors follow detail, and not brightness.
  for (double& part : noise.by_brightness) part *= 1 - noise.blocking;
  if (const auto more = survey.size() > 1 ? summarise(survey[1]) : std::nullopt) {
    quantiles->insert(quantiles->end(), more->begin(), more->end());
    noise.chroma = level_of(regress(kChromaRegression, *quantiles));
  }
  const Level crawl = crawl_level(survey[0][kCrawlHistogram]);
  noise.luma = {std::max(noise.luma.likely, crawl.likely), std::max(noise.luma.least, crawl.least)};
  // Where there are dots there are rainbows.
  noise.chroma.least = std::max(noise.chroma.least, std::min(noise.chroma.likely, crawl.least));
  return noise;
}

// Nearly every block is then over 20 steps from the other pictures, and as rough within itself.
bool is_snow(const Histograms& luma) {
  return quantile(luma[kResidualStatistic], 0.05) > 41 &&
         quantile(luma[kRoughnessStatistic], 0.05) > 39;
}

// Most blocks are then twice as far from the picture before as from the one after.
bool starts_scene(const Histograms& luma) {
  return quantile(luma[kCutStatistic], 0.5) > 0.5 * int{kBins} + 8;
}

}  // namespace

std::optional<std::vector<float>> summarise(const Histograms& histograms) {
  constexpr int kMinBlocks = 8;
  if (total_of(histograms[0]) < kMinBlocks) return std::nullopt;
  std::vector<float> quantiles;
  for (int statistic = 0; statistic < kStatistics; ++statistic) {
    for (const double bin : quantiles_of(histograms[statistic], kQuantiles))
      quantiles.push_back(static_cast<float>(bin));
  }
  return quantiles;
}

std::optional<Noise> NoiseMeter::follow(std::span<const Histograms> survey) {
  if (starts_scene(survey[0])) scene_.clear();
  if (scene_.size() == kSpan) scene_.pop_front();
  if (is_snow(survey[0])) {
    scene_.clear();
    return std::nullopt;
  }
  scene_.push_back(noise_of(survey));
  const auto count = static_cast<double>(
      std::ranges::count_if(scene_, [](const auto& one) { return one.has_value(); }));
  if (count == 0) return std::nullopt;
  Noise mean;
  for (const std::optional<Noise>& one : scene_) {
    if (!one) continue;
    for (const auto plane : {&Noise::luma, &Noise::chroma}) {
      (mean.*plane).likely += ((*one).*plane).likely / count;
      (mean.*plane).least += ((*one).*plane).least / count;
    }
    mean.blocking += one->blocking / count;
    for (int i = 0; i < kBrightnesses; ++i) mean.by_brightness[i] += one->by_brightness[i] / count;
  }
  return mean;
}

}  // namespace headrace::denoise
