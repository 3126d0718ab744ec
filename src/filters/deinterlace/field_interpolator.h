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

  // Makes the pictures of a frame's earlier field, its later one, or both. Calls come in stream
  // order, once at most for a frame; frames of film get none.
  void interpolate(const Window& input, int64_t frame, bool is_bottom_first,
                   std::optional<Address> first, std::optional<Address> second, Compute& compute);
  // After the last such call for a window.
  void flush();

 private:
  std::optional<mc::Compensator> compensator_;
  Kernel* kernel_;
  FieldParameters parameters_;
  Extent items_;
  // The kernels cannot make the later field's picture alone.
  Address unwanted_;
};

}  // namespace headrace::deinterlace
