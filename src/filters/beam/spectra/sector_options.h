#pragma once

#include "filters/beam/spectra/sector_report.h"
#include "filters/filter.h"

namespace headrace::beam {

// --sector, and the options that say where its report goes.
class SectorOptions {
 public:
  void declare(OptionTable& options);
  void declare_outputs(OptionTable& options);
  void open(Environment& environment);

  bool are_given() const { return !sectors_.empty(); }
  const std::vector<Sector>& all() const { return sectors_; }
  SectorPoints picking() const { return picking_; }
  // Claims the files. A table with `has_times` is long, and is printed only if it has no file.
  SectorOutputs open_outputs(Destination destination, bool has_times) const;

 private:
  std::vector<Sector> sectors_;
  SectorPoints picking_ = SectorPoints::inside;
  std::string table_path_;
  std::string plot_path_;
  Environment* environment_ = nullptr;
};

}  // namespace headrace::beam
