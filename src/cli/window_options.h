#pragma once

// How `beam map` and `beam locate` cut sound into windows, blocks and bins.

#include "cli/sound_job.h"
#include "filters/beam/fourier.h"

namespace headrace::cli {

struct WindowOptions {
  std::optional<double> seconds;
  std::optional<int> block;
  std::optional<beam::Band> band;

  // In samples; none is the whole sound.
  std::optional<int64_t> window(const Listening& sound) const;
  // Unless one was given, `usual`, or the longest that fits in a window.
  int choose_block(int usual, const Listening& sound) const;
};

void add_window_options(CLI::App& command, WindowOptions& options, const std::string& usual_block,
                        const std::string& usual_band);

}  // namespace headrace::cli
