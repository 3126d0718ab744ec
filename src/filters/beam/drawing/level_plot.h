#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/sink.h"
#include "filters/beam/mapping/windowed_map.h"

namespace headrace::beam {

struct LevelPlot {
  Axis x;  // a row of a map for each
  Axis y;
  std::string title;
  double reference = 1;  // the value that is 0 dB
  double range = 15;     // in dB
  // None: the peak, though it falls no faster than 3 dB a second, so that quiet moments look quiet.
  std::optional<double> top;
  // From -z, so that x runs to the left.
  bool is_from_behind = false;
};

// Draws f32 maps with axes and a dB scale, and gives them to `pictures` as RGB.
std::unique_ptr<Sink> make_level_plots(std::unique_ptr<Sink> pictures, LevelPlot plot);

}  // namespace headrace::beam
