#include "cli/sound_job.h"
#include "filters/beam/delay_sum.h"
#include "filters/beam/geometry/microphones.h"
#include "filters/beam/mvdr_beams.h"
#include "io/audio/audio_output.h"

namespace headrace::cli {
namespace {

struct SteerArguments {
  std::vector<std::string> names;
  std::vector<std::string> azimuths;
  std::vector<std::string> elevations;
  std::vector<std::string> points;
  bool is_mvdr = false;
  beam::MvdrOptions mvdr;
  SoundOptions sound;
};

std::vector<double> parse_angles(std::string_view flag, const std::vector<std::string>& lists) {
  std::vector<double> angles;
  for (const std::string& list : lists) {
    for (const double angle :
         parse_numbers(flag, list, 1, SIZE_MAX, "degrees, as in 45 or 0,90,180"))
      angles.push_back(angle);
  }
  return angles;
}

std::vector<beam::Target> targets_of(const SteerArguments& arguments) {
  if (arguments.azimuths.empty() == arguments.points.empty())
    throw UsageError("give either --azimuth DEG or --point X,Y,Z");
  const std::vector<double> azimuths = parse_angles("--azimuth", arguments.azimuths);
  std::vector<double> elevations = parse_angles("--elevation", arguments.elevations);
  if (elevations.size() > 1 ? elevations.size() != azimuths.size()
                            : elevations.size() > azimuths.size()) {
    throw UsageError("there are {} elevations for {} azimuths; give one for all, or one for each",
                     elevations.size(), azimuths.size());
  }
  elevations.resize(azimuths.size(), elevations.empty() ? 0.0 : double{elevations.front()});
  std::vector<beam::Target> targets;
  for (size_t i = 0; i < azimuths.size(); ++i)
    targets.push_back(far_target(azimuths[i], elevations[i]));
  for (const std::string& text : arguments.points) {
    const std::vector<double> place = parse_numbers("--point", text, 3, 3, "X,Y,Z in metres");
    targets.push_back({{place[0], place[1], place[2]}});
  }
  if (targets.size() > audio::kMaxChannels)
    throw UsageError("there are {} beams, and the limit is {}", targets.size(),
                     audio::kMaxChannels);
  return targets;
}

struct Steerer {
  std::unique_ptr<Operator> beams;
  double cpu_seconds_per_frame = 0;
  int64_t preroll = 0;
  int64_t latency = 0;
  view::Retarget retarget;
};

Steerer make_steerer(const SteerArguments& arguments, const std::vector<beam::Target>& targets,
                     const Listening& sound) {
  Steerer steerer;
  const auto take = [&]<class Beams>(Beams beams) -> Beams& {
    steerer = {nullptr, beams.cpu_seconds_per_frame(), beams.start_before(sound.first_sample),
               beams.latency_samples()};
    steerer.beams = std::make_unique<Beams>(std::move(beams));
    return static_cast<Beams&>(*steerer.beams);
  };
  const beam::Microphones& microphones = sound.microphones;
  if (arguments.is_mvdr) {
    // It reads from the start of the recording.
    beam::MvdrBeams& beams = take(beam::MvdrBeams(microphones, targets, sound.rate, arguments.mvdr,
                                                  {&sound.io.notices, sound.channels}));
    // The page may ask after the operator has gone, so a copy does the checking.
    steerer.retarget = [&beams, spare = beams](const std::vector<beam::Target>& next) {
      spare.check_reach(next);
      return [&beams, next] { beams.aim_at(next); };
    };
  } else {
    const double reach = arguments.sound.job.view.port ? microphones.longest_delay() : 0;
    beam::DelaySum delays(beam::steering_mix(microphones, targets), sound.rate, reach);
    delays.leave_out({microphones, sound.rate, sound.fault_report()});
    beam::DelaySum& sum = take(std::move(delays));
    steerer.retarget = view::retarget_sum(sum, microphones, sound.rate, beam::steering_mix);
  }
  return steerer;
}

ExitStatus run_steer(SteerArguments arguments, Caller& caller) {
  // With nothing to write, the page does the aiming.
  if (arguments.sound.job.view.port && arguments.names.size() == 1 && arguments.azimuths.empty() &&
      arguments.points.empty())
    arguments.azimuths = {"0"};
  arguments.names = with_output(arguments.names, arguments.sound.job.view);
  const std::vector<beam::Target> targets = targets_of(arguments);
  SoundJob job(caller, arguments.sound, input_names(arguments.names), arguments.names.back());
  const std::unique_ptr<Sink> sink =
      audio::open_audio_output(arguments.names.back(), job.policy(), job.io());
  const Listening sound = job.listening();
  const Steerer steerer = make_steerer(arguments, targets, sound);
  job.io().notices.note(fmt::format(
      "the latency is {} samples ({:.2f} ms), plus a batch; the output is aligned with the input",
      steerer.latency, 1000 * static_cast<double>(steerer.latency) / sound.rate));
  job.set_scene("beam steer", {.beams = targets, .retarget = steerer.retarget});
  return job.run_filter(*steerer.beams, *sink, steerer.cpu_seconds_per_frame, steerer.preroll,
                        steerer.latency);
}

Plan plan_steering(const SteerArguments& arguments, const Situation& situation) {
  const std::vector<beam::Target> targets = targets_of(arguments);
  Plan plan{.output = situation.input};
  plan.output.planes.front().columns = static_cast<int>(targets.size());
  Steerer steerer = make_steerer(arguments, targets, listen_in(situation, arguments.sound, plan));
  plan.workload = {steerer.cpu_seconds_per_frame};
  plan.operators.push_back(std::move(steerer.beams));
  return plan;
}

void add_steer_options(CLI::App& command, SteerArguments& arguments) {
  command
      .add_option("--azimuth", arguments.azimuths,
                  "Counter-clockwise from +x; a list makes a channel for each")
      ->type_name("DEG")
      ->allow_extra_args(false);
  command.add_option("--elevation", arguments.elevations, "Above the x-y plane; 0 by default")
      ->type_name("DEG")
      ->allow_extra_args(false);
  command.add_option("--point", arguments.points, "A focus, in metres; may be repeated")
      ->type_name("X,Y,Z")
      ->allow_extra_args(false);
  add_choice(command, "--method", arguments.is_mvdr, {{"delay-and-sum", false}, {"mvdr", true}},
             "MVDR adapts, to shut out other sources");
  add_real(command, "--loading", arguments.mvdr.loading, 1e-4, 1e3,
           "Of MVDR, 0.1 by default; more is gentler")
      ->type_name("SHARE");
  add_seconds(command, "--memory", arguments.mvdr.memory_seconds, 0.01, 1e4,
              "How much sound MVDR adapts to; 2 by default");
  add_block_option(command, arguments.mvdr.block, "Of MVDR, and its latency");
}

void check_steer_flags(const CLI::App& command, const SteerArguments& arguments) {
  require_for(command, {"--loading", "--memory", "--block"}, arguments.is_mvdr, "mvdr");
}

}  // namespace

Planner add_steer_step(CLI::App& command) {
  auto arguments = std::make_shared<SteerArguments>();
  add_steer_options(command, *arguments);
  add_listening_options(command, arguments->sound);
  command.callback([arguments, &command] { check_steer_flags(command, *arguments); });
  return [arguments](const Situation& situation) { return plan_steering(*arguments, situation); };
}

void add_steer_command(CLI::App& beam, Caller& caller) {
  auto arguments = std::make_shared<SteerArguments>();
  CLI::App& command = *beam.add_subcommand("steer", "Listen in one direction or several");
  command.footer(
      "Examples:\n"
      "  headrace beam steer room.wav talker.wav --array respeaker --azimuth 180 --elevation 20\n"
      "  headrace beam steer 'mic*.flac' two.wav --array mics.csv --point 1,0,2 --point -1,0,2");
  command
      .add_option("IN...OUT", arguments->names,
                  "WAV, FLAC or HDF5, or a file for each microphone; - for a pipe")
      ->type_name("");
  add_steer_options(command, *arguments);
  add_sound_options(command, arguments->sound);
  command.callback([arguments, &command, &caller] {
    check_steer_flags(command, *arguments);
    caller.status = run_steer(*arguments, caller);
  });
}

}  // namespace headrace::cli
