#pragma once

#include <optional>

#include "engine/operator.h"
#include "filters/deinterlace/content/analysis.h"
#include "filters/deinterlace/field_interpolator.h"
#include "filters/deinterlace/options.h"

namespace headrace::deinterlace {

// Makes a progressive frame from each field of video, or from each frame's first, and gives film
// its own frames back.
class Deinterlacer final : public Operator {
 public:
  explicit Deinterlacer(const Options& options) : options_(options), analysis_(options) {}

  // Roughly what one frame costs one CPU core.
  static double cpu_seconds_per_frame(const StreamFormat& format, const Options& options);

  StreamFormat output_format(StreamFormat input) const;

  Contract prepare(const StreamFormat& pictures, Compute& compute) override;
  void reset(Compute& compute) override;
  void measure(const Arrivals& pictures, Address results, Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

  Findings& findings() { return analysis_.findings(); }

 private:
  void make_pictures(const Window& input, int64_t frame, Output& output, Compute& compute);

  Options options_;
  Analysis analysis_;
  std::optional<FieldInterpolator> interpolator_;
  size_t frame_bytes_ = 0;
  // A picture that is to be shown again, for a frame that was given twice.
  std::optional<Address> held_;
};

}  // namespace headrace::deinterlace
