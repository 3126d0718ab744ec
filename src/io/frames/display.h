#pragma once

#include <memory>
#include <optional>

#include "engine/sink.h"
#include "io/context.h"

namespace headrace::frames {

// The values that are shown as black and as white.
struct Levels {
  double black = 0;
  double white = 255;
};

struct DisplayOptions {
  std::optional<Levels> levels;  // none: chosen from the first frames
  std::optional<Rational> rate;  // none: the input's, or 25
  // Limited-range 4:2:0, since many players cannot decode grey in a lossy codec.
  bool is_for_players = false;
  // What the arrays were worked out from, if that was video.
  std::optional<VideoFormat> original;
  bool is_still = false;  // which has no limited range
  // Each array is so many planes, one below another: red, green and blue, and a fourth is not
  // shown.
  int channels = 1;
  bool keeps_times = false;  // and all else that is known of each picture
};

constexpr int kMaxShownChannels = 4;

// Turns arrays into 8-bit video for `pictures`. NaN is black.
std::unique_ptr<Sink> make_display(std::unique_ptr<Sink> pictures, const DisplayOptions& options,
                                   const IoContext& context);

}  // namespace headrace::frames
