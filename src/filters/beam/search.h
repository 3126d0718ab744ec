#pragma once

#include "filters/beam/directions.h"
#include "filters/beam/spectral_map.h"

namespace headrace::beam {

// Where to look for sources, and which of a map's peaks count as such.
struct Search {
  // The strongest first.
  std::vector<Bearing> sources_in(std::span<const float> map) const;

  Directions directions;
  int sources = 1;
  double min_power = 0;
  SpectralMethod method = SpectralMethod::srp_phat;
};

// About 30 ms.
int usual_search_block(double rate);
// Without a band, that of speech, and tones of any pitch.
SpectralOptions search_options(SpectralMethod method, int sources, int block,
                               std::optional<Band> band, double rate);

}  // namespace headrace::beam
