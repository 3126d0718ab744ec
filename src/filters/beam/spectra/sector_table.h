#pragma once

#include "filters/beam/spectra/sector_meter.h"

namespace headrace::beam {

// In decibels above 20 µPa.
double level_of(double mean_square);

// The sectors' readings as text: for a person, as CSV, or as lines of JSON.
struct SectorTable {
  std::string unit() const { return is_a_weighted ? "dB(A)" : "dB"; }

  std::string text_heading() const;
  std::string text_rows(const FrameInfo& window, const Readings& readings) const;
  std::string text_footing(bool has_slopes) const;
  std::string csv_heading() const;
  std::string csv_rows(const FrameInfo& window, const Readings& readings) const;
  std::string json_lines(const FrameInfo& window, const Readings& readings) const;

  std::vector<Sector> sectors;
  std::vector<size_t> points;  // of each
  std::vector<NamedBand> bands;
  SourceRule rule = SourceRule::sum;
  bool is_a_weighted = false;
  bool has_times = false;
  Band total_edges;
};

// A line of JSON that says which bands a frame of maps holds.
std::string bands_json(const std::vector<NamedBand>& bands);

}  // namespace headrace::beam
