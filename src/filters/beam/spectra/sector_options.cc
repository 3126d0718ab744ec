#include "filters/beam/spectra/sector_options.h"

#include "base/names.h"

namespace headrace::beam {

void SectorOptions::declare(OptionTable& options) {
  options
      .add("sector", Option::Type::numbers,
           "A rectangle or a circle, whose spectrum and level are reported",
           [this](const Setting& given) { sectors_.push_back(Sector::read(given, sectors_)); })
      .shown_as("[NAME=]XMIN,YMIN,XMAX,YMAX|X,Y,R")
      .takes(Option::Count::repeated)
      .of_axes(1);
  options
      .choice("sector-points", picking_,
              {{"inside", SectorPoints::inside}, {"snapped", SectorPoints::snapped}},
              "As Acoular picks them for its sector classes; or for plain numbers, with corners "
              "moved to the nearest points")
      .needs("sector");
}

void SectorOptions::declare_outputs(OptionTable& options) {
  const auto add = [&](const char* name, std::string& path, const std::string& extension,
                       const char* help) {
    // With any other name, it might be an input that a missing value has let in.
    const auto read = [extension](const Setting& given) {
      if (extension_of(given.text()) != extension)
        given.refuse(fmt::format("the name of a .{} file", extension));
      return given.text();
    };
    options.add(name, Option::Type::output, path, read, help)
        .shown_as("FILE." + extension)
        .needs("sector");
  };
  add("csv", table_path_, "csv", "Write the sectors' spectra");
  add("plot", plot_path_, "png", "Draw the sectors' spectra");
}

void SectorOptions::open(Environment& environment) {
  environment_ = &environment;
  if (!are_given()) return;
  environment.reserve_outputs({table_path_, plot_path_});
}

SectorOutputs SectorOptions::open_outputs(Destination destination, bool has_times) const {
  SectorOutputs outputs;
  if (destination == Destination::report)
    outputs.tables.push_back(environment_->open_text(environment_->output));
  if (!table_path_.empty()) outputs.tables.push_back(environment_->open_text(table_path_));
  if (!plot_path_.empty()) outputs.plot = environment_->open_text(plot_path_);
  const bool is_piped = environment_->output == kPipeName;
  if (is_piped && outputs.tables.empty() && !outputs.plot) {
    throw UsageError(
        "--sector: standard output has the maps; add --csv FILE.csv, or --format csv for the "
        "table in their place");
  }
  const bool is_long = has_times && !outputs.tables.empty();
  if (environment_->audience != Environment::Audience::person || !(is_piped || is_long))
    outputs.printed = environment_->open_findings();
  return outputs;
}

}  // namespace headrace::beam
