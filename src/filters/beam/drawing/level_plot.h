#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/sink.h"
#include "filters/beam/drawing/backdrop.h"

namespace headrace::beam {

// The most panels that stay readable in one picture.
constexpr size_t kMaxPanels = 64;

struct LevelPlot {
  bool has_panels() const { return !bands.empty() && !parts_bands; }

  Axis x;  // a row of a map for each
  Axis y;
  std::string title;
  std::vector<std::string> bands;  // of a frame's maps, if it has several
  bool parts_bands = false;        // each gets a picture, and not a panel
  std::string unit = "dB";
  double reference = 1;  // the value that is 0 dB
  double range = 15;     // in dB
  // None: the peak, though it falls no faster than 3 dB a second, so that quiet moments look quiet.
  std::optional<double> top;
  // From -z, so that x runs to the left.
  bool is_from_behind = false;
  bool has_point_sources = false;  // which are enlarged over a photo
  std::vector<Sector> sectors;
  std::optional<Backdrop> backdrop;
  // If set, each map stays for several pictures at this rate, while its backdrop moves.
  std::optional<Rational> rate;
};

// Draws f32 maps with axes and a dB scale, and gives them to `pictures` as RGB.
std::unique_ptr<Sink> make_level_plots(std::unique_ptr<Sink> pictures, LevelPlot plot);

}  // namespace headrace::beam
