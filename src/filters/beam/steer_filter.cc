#include "filters/beam/following/talker_log.h"
#include "filters/beam/listening.h"
#include "filters/beam/steering/aims.h"
#include "filters/beam/steering/mvdr_beams.h"

namespace headrace::beam {
namespace {

// Makes them the plan's operator.
template <class Beams>
Beams& add_beams(Plan& plan, const FilterInput& input, Beams beams) {
  plan.output = input.format;
  plan.workload = {beams.cpu_seconds_per_frame()};
  plan.preroll_frames = beams.start_before(input.first);
  plan.preroll.postroll_frames = beams.latency_samples();
  return plan.add(std::make_unique<Beams>(std::move(beams)));
}

class SteerFilter final : public ListeningFilter {
 public:
  void declare(OptionTable& options) override {
    aims_.declare(options);
    // The limit depends on the array, and open() names it.
    const auto read_count = [](const Setting& given) {
      if (!(given.number() >= 1)) given.refuse("a count of talkers, from 1 on");
      return static_cast<int>(given.integer(1, INT32_MAX));
    };
    options
        .add("follow", Option::Type::integer, followed_, read_count,
             "Find up to so many talkers, and give each a channel; 1 if N is left out")
        .shown_as("[N]")
        .by_default("")
        .excludes({"azimuth", "elevation", "point", "method", "loading", "memory"});
    options
        .seconds("look-ahead", look_ahead_, 0, 2,
                 "Of --follow, so that a talker's first word is whole; it adds to the latency")
        .by_default("1 for a file, and 0 for a pipe or a device")
        .needs("follow");
    options
        .add("directions", Option::Type::output, directions_path_, &Setting::text,
             "Where each followed talker is, as lines of JSON; - prints them")
        .needs("follow");
    options.choice("method", is_mvdr_, {{"delay-and-sum", false}, {"mvdr", true}},
                   "MVDR adapts, to shut out other sources");
    options.number("loading", mvdr_.loading, 1e-4, 1e3, "Of MVDR; more is gentler")
        .shown_as("SHARE");
    options.seconds("memory", mvdr_.memory_seconds, 0.01, 1e4, "How much sound MVDR adapts to");
    declare_block(options, mvdr_.block, "Of MVDR or --follow, and its latency");
    declare_listening(options);
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    if (followed_ > 0) return open_following(environment);
    require_for(options, {"loading", "memory", "block"}, is_mvdr_, "mvdr");
    // With nothing to write, the page does the aiming.
    if (environment.is_only_watched && !aims_.is_given()) aims_.point_ahead();
    targets_ = aims_.targets();
    return open_listening(environment);
  }

  Plan plan(const FilterInput& input) override {
    Plan plan = listen(input);
    const double rate = input.format.rate.value();
    Scene scene{.microphones = microphones_, .rate = rate, .beams = targets_};
    if (followed_ > 0) {
      plan_following(plan, input, scene);
    } else {
      scene.retarget = is_mvdr_ ? plan_mvdr(plan, input) : plan_sum(plan, input);
      plan.adjust = adjuster(scene.retarget);
    }
    plan.output.planes.front().columns = static_cast<int>(scene.beams.size());
    plan.exhibit = scene;
    const int64_t latency = plan.preroll.postroll_frames;
    input.notices.note(fmt::format(
        "the latency is {} samples ({:.2f} ms), plus a batch; the output is aligned with the input",
        latency, 1000 * static_cast<double>(latency) / rate));
    return plan;
  }

 private:
  Needs open_following(Environment& environment) {
    Needs needs = open_listening(environment);
    // Each other talker takes a null, and one more is needed for the room.
    const int most = std::min<int>(needs.channels - 1, kMaxFollowed);
    if (followed_ > most) {
      throw UsageError("--follow {}: an array of {} can separate at most {}", followed_,
                       counted(needs.channels, "microphone"), counted(most, "talker"));
    }
    if (directions_path_ == "-") {
      directions_ = environment.open_findings();
    } else if (!directions_path_.empty()) {
      environment.reserve_outputs({directions_path_});
      directions_ = environment.open_text(directions_path_);
    }
    return needs;
  }

  void plan_following(Plan& plan, const FilterInput& input, Scene& scene) const {
    const auto log =
        std::make_shared<TalkerLog>(directions_.get(), followed_, scene.rate, input.first,
                                    input.length ? input.first + *input.length : INT64_MAX);
    const FollowOptions options{followed_, look_ahead_.value_or(input.can_read_twice ? 1 : 0),
                                mvdr_.block, std::bind_front(&TalkerLog::add, log)};
    // It reads from the start of the recording.
    add_beams(plan, input,
              Follower(microphones_, scene.rate, options, {&input.notices, input.channels}));
    // Each block waits for the one before, and its few hundred bins do not fill a GPU.
    plan.workload.is_too_serial_for_gpu = true;
    plan.finish = [this, log, &notices = input.notices, finish = plan.finish] {
      if (directions_) directions_->commit();
      log->tell_summary(notices);
      return finish();
    };
    scene.beams = log->targets();
    scene.followed = std::bind_front(&TalkerLog::targets, log);
    scene.retarget = [](const std::vector<Target>& /*targets*/) -> Retarget::result_type {
      throw UsageError("with --follow, the beams steer themselves");
    };
    plan.adjust = [refuse = scene.retarget](const Settings& /*settings*/, int64_t /*first*/) {
      refuse({});
    };
  }

  Retarget plan_mvdr(Plan& plan, const FilterInput& input) const {
    // It reads from the start of the recording.
    MvdrBeams& beams = add_beams(plan, input,
                                 MvdrBeams(microphones_, targets_, input.format.rate.value(), mvdr_,
                                           {&input.notices, input.channels}));
    // The page may ask after the operator has gone, so a copy does the checking.
    return [&beams, spare = beams](const std::vector<Target>& next) {
      spare.check_reach(next);
      return [&beams, next](int64_t first) { beams.fade_to(next, first); };
    };
  }

  Retarget plan_sum(Plan& plan, const FilterInput& input) const {
    const double rate = input.format.rate.value();
    const bool may_move = has_page_ || input.name.empty();
    DelaySum delays(steering_mix(microphones_, targets_), rate,
                    may_move ? microphones_.longest_delay() : 0);
    delays.leave_out({microphones_, rate, fault_report(input)});
    return retarget_sum(add_beams(plan, input, std::move(delays)), microphones_, rate,
                        steering_mix);
  }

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
  int followed_ = 0;
  std::optional<double> look_ahead_;
  std::string directions_path_;
  std::unique_ptr<TextOutput> directions_;
};

}  // namespace
}  // namespace headrace::beam

namespace headrace::filters {

extern const FilterDescriptor kBeamSteer{
    .name = "beam steer",
    .help = "Follow talkers, or listen in one direction or several",
    .takes = Media::sound,
    .gives = Media::sound,
    .make = make_filter<beam::SteerFilter>,
    .examples =
        "Examples:\n"
        "  headrace beam steer meeting.wav talkers.wav --array respeaker --follow 2\n"
        "  headrace beam steer room.wav talker.wav --array respeaker --azimuth 180 --elevation 20\n"
        "  headrace beam steer 'mic*.flac' two.wav --array mics.csv --point 1,0,2 --point -1,0,2",
    .preroll =
        "the longest delay and the watch for dead microphones; for MVDR and --follow, from the "
        "start"};

}  // namespace headrace::filters
