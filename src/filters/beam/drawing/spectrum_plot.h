#pragma once

#include "engine/drawing/canvas.h"
#include "filters/beam/spectra/sector_table.h"

namespace headrace::beam {

// The sectors' spectra over the whole sound and, if there are several windows, their totals in
// time.
class SpectrumPlot {
 public:
  // `band_kind` is such as "third octaves".
  SpectrumPlot(SectorTable table, std::string title, std::string band_kind);

  void add(const FrameInfo& window, const Readings& readings);
  pictures::Canvas draw() const;

 private:
  struct Chart;

  Chart spectra(std::string title, double Reading::*value) const;
  Chart history() const;

  SectorTable table_;
  std::string title_;
  std::string band_kind_;
  Readings energies_;  // mean squares times seconds
  // Likewise of the sources, in the windows in which the map rose beyond the sector.
  std::vector<std::vector<double>> slope_energies_;
  double seconds_ = 0;
  std::vector<double> times_;
  std::vector<std::vector<double>> totals_;  // of each sector's source, in decibels
};

}  // namespace headrace::beam
