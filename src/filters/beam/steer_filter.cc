#include "filters/beam/geometry/microphones.h"
#include "filters/beam/listening.h"
#include "filters/beam/steering/mvdr_beams.h"

namespace headrace::beam {
namespace {

class SteerFilter final : public ListeningFilter {
 public:
  void declare(OptionTable& options) override {
    const auto angles = [&](const char* name, std::vector<double>& all,
                            const char* help) -> Option& {
      const auto add = [&all](const Setting& given) {
        std::ranges::copy(given.numbers(1, SIZE_MAX, "degrees, as in 45 or 0,90,180"),
                          std::back_inserter(all));
      };
      return declare_lists(options, name, "DEG", help, add);
    };
    angles("azimuth", azimuths_, "Counter-clockwise from +x; a list makes a channel for each");
    angles("elevation", elevations_, "Above the x-y plane").by_default("0");
    const auto add_point = [this](const Setting& given) {
      const std::vector<double> place = given.numbers(3, 3, "X,Y,Z in metres");
      targets_.push_back({{place[0], place[1], place[2]}});
    };
    declare_lists(options, "point", "X,Y,Z", "A focus, in metres", add_point);
    options.choice("method", is_mvdr_, {{"delay-and-sum", false}, {"mvdr", true}},
                   "MVDR adapts, to shut out other sources");
    options.number("loading", mvdr_.loading, 1e-4, 1e3, "Of MVDR; more is gentler")
        .shown_as("SHARE");
    options.seconds("memory", mvdr_.memory_seconds, 0.01, 1e4, "How much sound MVDR adapts to");
    declare_block(options, mvdr_.block, "Of MVDR, and its latency");
    declare_listening(options);
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    require_for(options, {"loading", "memory", "block"}, is_mvdr_, "mvdr");
    // With nothing to write, the page does the aiming.
    if (environment.is_only_watched && azimuths_.empty() && targets_.empty()) azimuths_ = {0};
    if (azimuths_.empty() == targets_.empty())
      throw UsageError("give either --azimuth DEG or --point X,Y,Z");
    if (elevations_.size() > 1 ? elevations_.size() != azimuths_.size()
                               : elevations_.size() > azimuths_.size()) {
      throw UsageError("there are {} elevations for {} azimuths; give one for all, or one for each",
                       elevations_.size(), azimuths_.size());
    }
    elevations_.resize(azimuths_.size(), elevations_.empty() ? 0.0 : double{elevations_.front()});
    for (size_t i = 0; i < azimuths_.size(); ++i)
      targets_.push_back(far_target(azimuths_[i], elevations_[i]));
    if (targets_.size() > kMaxChannels)
      throw UsageError("there are {} beams, and the limit is {}", targets_.size(), kMaxChannels);
    return open_listening(environment);
  }

  Plan plan(const FilterInput& input) override {
    Plan plan = listen(input);
    plan.output = input.format;
    plan.output.planes.front().columns = static_cast<int>(targets_.size());
    const double rate = input.format.rate.value();
    const auto take = [&]<class Beams>(Beams beams) -> Beams& {
      plan.workload = {beams.cpu_seconds_per_frame()};
      plan.preroll_frames = beams.start_before(input.first);
      plan.preroll.postroll_frames = beams.latency_samples();
      return plan.add(std::make_unique<Beams>(std::move(beams)));
    };
    Scene scene{.microphones = microphones_, .rate = rate, .beams = targets_};
    if (is_mvdr_) {
      // It reads from the start of the recording.
      MvdrBeams& beams =
          take(MvdrBeams(microphones_, targets_, rate, mvdr_, {&input.notices, input.channels}));
      // The page may ask after the operator has gone, so a copy does the checking.
      scene.retarget = [&beams, spare = beams](const std::vector<Target>& next) {
        spare.check_reach(next);
        return [&beams, next] { beams.aim_at(next); };
      };
    } else {
      DelaySum delays(steering_mix(microphones_, targets_), rate,
                      has_page_ ? microphones_.longest_delay() : 0);
      delays.leave_out({microphones_, rate, fault_report(input)});
      scene.retarget = retarget_sum(take(std::move(delays)), microphones_, rate, steering_mix);
    }
    plan.exhibit = scene;
    const int64_t latency = plan.preroll.postroll_frames;
    input.notices.note(fmt::format(
        "the latency is {} samples ({:.2f} ms), plus a batch; the output is aligned with the input",
        latency, 1000 * static_cast<double>(latency) / rate));
    return plan;
  }

 private:
  std::vector<double> azimuths_;
  std::vector<double> elevations_;
  std::vector<Target> targets_;
  bool is_mvdr_ = false;
  MvdrOptions mvdr_;
};

}  // namespace
}  // namespace headrace::beam

namespace headrace::filters {

extern const FilterDescriptor kBeamSteer{
    .name = "beam steer",
    .help = "Listen in one direction or several",
    .takes = Media::sound,
    .gives = Media::sound,
    .make = make_filter<beam::SteerFilter>,
    .examples =
        "Examples:\n"
        "  headrace beam steer room.wav talker.wav --array respeaker --azimuth 180 --elevation 20\n"
        "  headrace beam steer 'mic*.flac' two.wav --array mics.csv --point 1,0,2 --point -1,0,2",
    .preroll = "the longest delay and the watch for dead microphones; for MVDR, from the start"};

}  // namespace headrace::filters
