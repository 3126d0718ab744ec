#include "filters/beam/geometry/microphones.h"
#include "filters/beam/listening.h"
#include "filters/beam/steering/aims.h"
#include "filters/beam/steering/mvdr_beams.h"

namespace headrace::beam {
namespace {

class SteerFilter final : public ListeningFilter {
 public:
  void declare(OptionTable& options) override {
    aims_.declare(options);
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
    if (environment.is_only_watched && !aims_.is_given()) aims_.point_ahead();
    targets_ = aims_.targets();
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
        return [&beams, next](int64_t first) { beams.fade_to(next, first); };
      };
    } else {
      const bool may_move = has_page_ || input.name.empty();
      DelaySum delays(steering_mix(microphones_, targets_), rate,
                      may_move ? microphones_.longest_delay() : 0);
      delays.leave_out({microphones_, rate, fault_report(input)});
      scene.retarget = retarget_sum(take(std::move(delays)), microphones_, rate, steering_mix);
    }
    plan.exhibit = scene;
    plan.adjust = adjuster(scene.retarget);
    const int64_t latency = plan.preroll.postroll_frames;
    input.notices.note(fmt::format(
        "the latency is {} samples ({:.2f} ms), plus a batch; the output is aligned with the input",
        latency, 1000 * static_cast<double>(latency) / rate));
    return plan;
  }

 private:
  std::function<void(const Settings&, int64_t)> adjuster(const Retarget& retarget) const {
    return [retarget, aims = aims_, count = targets_.size()](const Settings& settings,
                                                             int64_t first) mutable {
      const Aims next = aims.with(settings);
      const std::vector<Target> targets = next.targets();
      if (targets.size() != count) {
        throw UsageError("the stream has {}, and cannot change to {}", counted(count, "beam"),
                         targets.size());
      }
      retarget(targets)(first);
      aims = next;
    };
  }

  Aims aims_;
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
