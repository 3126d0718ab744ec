#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "engine/operator.h"
#include "filters/deinterlace/content/frame_class.h"
#include "filters/deinterlace/options.h"

namespace headrace::deinterlace {

// How an output picture is made.
enum class Recipe {
  field,  // interpolated
  frame,  // as it is
  weave,  // of two fields
  held    // the picture before, once more
};

struct Planned {
  Recipe recipe = Recipe::frame;
  // Counted in the order of time, from the first of the frame in hand. Only a weave has two.
  std::array<int, 2> fields{};
  bool is_bottom_first = false;  // the frame of the first of those
  bool will_be_held = false;
  FrameInfo info;
};

// Turns frame classes into pictures and their times.
class Schedule {
 public:
  // How many frame classes it needs after the frame in hand.
  static constexpr int kLookAhead = Cadence::kMaxRun / 2 - 1;

  explicit Schedule(const Options& options) : options_(options) {}

  // Starts a sequence of `rate` frames a second.
  void restart(Rational rate);
  // The pictures that start in `frame`. Frames come in order. `classes` starts with this frame's,
  // and is short only at the end of the sequence.
  std::vector<Planned> plan(const Window& input, int64_t frame,
                            const std::deque<FrameClass>& classes);

 private:
  void plan_video(const FrameInfo& info, const std::deque<FrameClass>& classes,
                  std::vector<Planned>& pictures) const;
  void even_out(FrameInfo& info, const Kind& kind, int film_fields_after);
  void keep_in_order(FrameInfo& info);

  Options options_;
  Time field_{};
  // How many fields, from the first of the frame in hand, belong to pictures already planned.
  int taken_ = 0;
  // How much later than its first field the next picture is shown. It may be negative.
  Time lateness_{};
  std::optional<Time> latest_start_;
};

}  // namespace headrace::deinterlace
