#pragma once

#include "filters/beam/drawing/spectrum_plot.h"
#include "filters/environment.h"

namespace headrace::beam {

// Where the readings go. Any may be missing.
struct SectorOutputs {
  std::unique_ptr<TextOutput> printed;  // as the environment's audience needs it
  std::vector<std::unique_ptr<TextOutput>> tables;
  std::unique_ptr<TextOutput> plot;
};

// Takes the maps of a meter's pieces and reports the sectors. `results` gets frames of `format`,
// with a map for each of `mapped`.
struct SectorReport {
  std::shared_ptr<Sink> open(Sink& results, SectorOutputs outputs, Environment& environment) const;

  SectorMeter meter;
  SectorTable table;
  SpectrumPlot plot;
  std::vector<NamedBand> mapped;
  StreamFormat format;
};

}  // namespace headrace::beam
