#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "engine/operator.h"
#include "filters/deinterlace/content/frame_class.h"
#include "filters/deinterlace/options.h"

namespace headrace::deinterlace {

// Where an output picture comes from, seen from the frame in hand.
enum class Recipe {
  first_field,     // interpolated
  second_field,    // interpolated
  frame,           // as it is
  next_frame,      // as it is
  weave_with_next  // its second field, and the next frame's first
};

struct Planned {
  Recipe recipe = Recipe::frame;
  FrameInfo info;
};

// Turns frame classes into pictures and their times.
class Schedule {
 public:
  // How many frame classes it needs after the frame in hand.
  static constexpr int kLookAhead = 3;

  explicit Schedule(const Options& options) : options_(options) {}

  // Starts a sequence of `rate` frames a second.
  void restart(Rational rate);
  // The pictures that start in `frame`. Frames come in order. `classes` starts with this frame's,
  // and is short only at the end of the sequence.
  std::vector<Planned> plan(const Window& input, int64_t frame,
                            const std::deque<FrameClass>& classes);

 private:
  void even_out(FrameInfo& info, Footage footage, int film_fields_after);
  void keep_in_order(FrameInfo& info);

  Options options_;
  Time field_{};
  // How much later than its first field the next picture is shown. It may be negative.
  Time lateness_{};
  std::optional<Time> latest_start_;
};

}  // namespace headrace::deinterlace
