#pragma once

#include <atomic>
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
  // From the next batch on, it makes its pictures by a way that reads no further. Thread-safe.
  void change_method(Method method, Preset preset) { wanted_ = {method, preset}; }

 private:
  // Aligned, or Clang would need libatomic for it.
  struct alignas(8) Way {
    Method method;
    Preset preset;
  };

  void take_wanted_method(Compute& compute);
  void make_pictures(const Window& input, int64_t frame, Output& output, Compute& compute);

  Options options_;
  std::atomic<Way> wanted_ = Way{options_.method, options_.preset};
  StreamFormat input_;
  Analysis analysis_;
  std::optional<FieldInterpolator> interpolator_;
  // A picture that is to be shown again, for a frame that was given twice.
  std::optional<Address> held_;
};

}  // namespace headrace::deinterlace
