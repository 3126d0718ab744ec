#include "filters/beam/search.h"

#include <algorithm>

namespace headrace::beam {

std::vector<Bearing> Search::sources_in(std::span<const float> map) const {
  std::vector<Bearing> peaks = directions.find_peaks(map, sources, method == SpectralMethod::music);
  std::erase_if(peaks, [this](const Bearing& peak) { return peak.power < min_power; });
  return peaks;
}

int usual_search_block(double rate) {
  return static_cast<int>(std::clamp(0.035 * rate, 64.0, 8192.0));
}

SpectralOptions search_options(SpectralMethod method, int sources, int block,
                               std::optional<Band> band, double rate) {
  // Lower, a small array hears all directions alike, and rooms are noisy.
  const Band speech{std::min(500.0, rate / 16), std::min(8000.0, 0.49 * rate)};
  return {.method = method,
          .block = block,
          .hop = block / 2,
          .bins = Bins::in(band.value_or(speech), block, rate),
          .sources = sources,
          .min_divisor = 0.01,
          .tone_band = band.value_or(Band{0, rate / 2})};
}

}  // namespace headrace::beam
