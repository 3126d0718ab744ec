#include "filters/filter.h"

#include "filters/dejitter/dejitterer.h"

namespace headrace::dejitter {
namespace {

Summary summary_of(const Dejitterer::Totals& totals) {
  if (totals.shifted_frames == 0) return {"steady lines", {{"jitter_samples", 0}}};
  const auto shifted = static_cast<double>(totals.shifted_frames);
  const double samples = std::sqrt(totals.squares / shifted);
  const double percent = 100 * shifted / static_cast<double>(totals.frames);
  return {fmt::format("line jitter of {:.1f} samples in {:.0f}% of frames", samples,
                      std::max(percent, 1.0)),
          {{"jitter_samples", samples}}};
}

class DejitterFilter final : public Filter {
 public:
  Plan plan(const FilterInput& input) override {
    Plan plan{.output = as_video(input.format),
              .workload = {static_cast<double>(input.format.planes[0].samples()) / 7e8},
              .preroll = {.postroll_frames = ShiftTracker::kFuture},
              .preroll_frames = ShiftTracker::kPreroll};
    const Dejitterer& dejitterer = plan.add(std::make_unique<Dejitterer>());
    plan.finish = [&dejitterer] { return summary_of(dejitterer.totals()); };
    return plan;
  }
};

}  // namespace
}  // namespace headrace::dejitter

namespace headrace::filters {

extern const FilterDescriptor kDejitter{
    .name = "dejitter",
    .help = "Steady lines that wobble sideways, as a time-base corrector (TBC) does",
    .make = make_filter<dejitter::DejitterFilter>,
    .examples =
        "Examples:\n"
        "  headrace dejitter tape.avi steady.mkv\n"
        "  headrace run tape.avi tape.mp4 -f dropouts -f dejitter -f deinterlace",
    .preroll = "20 frames"};

}  // namespace headrace::filters
