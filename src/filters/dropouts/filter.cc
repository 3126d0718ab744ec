#include "filters/filter.h"

#include "filters/dropouts/mender.h"

namespace headrace::dropouts {
namespace {

Summary summary_of(const DropoutMender::Totals& totals) {
  if (totals.dropouts == 0) return {"no dropouts", {{"dropouts_per_frame", 0}}};
  const double rate = static_cast<double>(totals.dropouts) / static_cast<double>(totals.frames);
  return {rate < 0.1 ? fmt::format("a dropout in every {:.0f} frames", 1 / rate)
                     : fmt::format("{:.1f} dropouts a frame", rate),
          {{"dropouts_per_frame", rate}}};
}

class DropoutsFilter final : public Filter {
 public:
  Plan plan(const FilterInput& input) override {
    Plan plan{.output = as_video(input.format),
              .workload = {static_cast<double>(input.format.planes[0].samples()) / 15e8},
              .preroll = {.postroll_frames = StreakJudge::kFuture},
              .preroll_frames = StreakJudge::kPreroll};
    const DropoutMender& mender = plan.add(std::make_unique<DropoutMender>());
    plan.finish = [&mender] { return summary_of(mender.totals()); };
    return plan;
  }
};

}  // namespace
}  // namespace headrace::dropouts

namespace headrace::filters {

extern const FilterDescriptor kDropouts{
    .name = "dropouts",
    .help = "Mend the streaks where a tape lost its signal",
    .make = make_filter<dropouts::DropoutsFilter>,
    .examples =
        "Examples:\n"
        "  headrace dropouts tape.avi mended.mkv\n"
        "  headrace run tape.avi tape.mp4 -f dropouts -f dejitter -f deinterlace",
    .preroll = "26 frames"};

}  // namespace headrace::filters
