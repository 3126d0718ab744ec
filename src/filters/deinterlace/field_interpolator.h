#pragma once

#include <optional>

#include "engine/operator.h"
#include "filters/deinterlace/geometry.h"
#include "filters/deinterlace/mc/compensator.h"
#include "filters/deinterlace/options.h"

namespace headrace::deinterlace {

// Makes whole pictures from single fields, by the chosen method.
class FieldInterpolator {
 public:
  FieldInterpolator(const StreamFormat& format, const Options& options, Compute& compute);

  // How many frames it reads before and after the one in hand.
  int64_t reach() const { return compensator_ ? compensator_->reach() : 1; }
  // Before each sequence.
  void reset();

  // Fields are counted from the first of the window's frame 0, and calls come in their order. The
  // picture is made by the next flush() at the latest.
  void interpolate(const Window& input, int64_t field, bool is_bottom_first, Address picture);
  // After the last such call for a window.
  void flush();

 private:
  // One launch makes the pictures of both fields of a frame.
  struct Waiting {
    const Window* input = nullptr;
    int64_t frame = 0;
    bool is_bottom_first = false;
    std::array<std::optional<Address>, 2> pictures;
  };

  Compute& compute_;
  std::optional<Waiting> waiting_;
  std::optional<mc::Compensator> compensator_;
  Kernel* kernel_;
  FieldParameters parameters_;
  Extent items_;
  // The kernels cannot make the later field's picture alone.
  Address unwanted_;
};

}  // namespace headrace::deinterlace
