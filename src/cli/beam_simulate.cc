#include "cli/sound_job.h"
#include "filters/beam/delay_sum.h"
#include "io/audio/audio_output.h"
#include "io/audio/test_signals.h"

namespace headrace::cli {
namespace {

constexpr double kLongestSimulation = 1e7;  // seconds

struct SimulateArguments {
  std::string output;
  std::vector<std::string> points;
  std::vector<std::string> directions;
  MicrophoneOptions microphones;
  std::optional<double> seconds;
  int rate = 48'000;
  double noise = 0.001;
  uint32_t seed = 0;
  JobOptions job;
};

struct SimulatedSource {
  beam::Target target;
  double rms = 0.1;
  double hertz = 0;  // 0 for white noise
};

std::vector<SimulatedSource> sources_of(const SimulateArguments& arguments) {
  std::vector<SimulatedSource> sources;
  const auto add = [&](beam::Target target, std::span<const double> rest) {
    SimulatedSource& source = sources.emplace_back(SimulatedSource{target});
    if (!rest.empty()) source.rms = rest[0];
    if (rest.size() > 1) source.hertz = rest[1];
    if (source.hertz < 0 || source.hertz >= arguments.rate / 2.0)
      throw UsageError("a tone of {} Hz does not fit a rate of {} Hz", source.hertz,
                       arguments.rate);
  };
  for (const std::string& text : arguments.points) {
    const std::vector<double> numbers = parse_numbers("--point", text, 3, 5, "X,Y,Z[,RMS[,HZ]]");
    add({{numbers[0], numbers[1], numbers[2]}}, std::span(numbers).subspan(3));
  }
  for (const std::string& text : arguments.directions) {
    const std::vector<double> numbers =
        parse_numbers("--direction", text, 2, 4, "AZIMUTH,ELEVATION[,RMS[,HZ]]");
    add(far_target(numbers[0], numbers[1]), std::span(numbers).subspan(2));
  }
  if (sources.empty())
    throw UsageError(
        "give at least one source, with --point X,Y,Z or --direction AZIMUTH,ELEVATION");
  return sources;
}

// The signals of the sources and of each microphone's own noise, and the mix that is heard of them.
struct Soundscape {
  std::shared_ptr<audio::AudioSource> signals;
  std::unique_ptr<beam::DelaySum> hearing;
  beam::Microphones microphones;
  std::vector<beam::Target> sources;
};

Soundscape make_soundscape(const SimulateArguments& arguments,
                           const std::vector<SimulatedSource>& sources, int64_t length,
                           const IoContext& context) {
  const beam::Microphones microphones = load_microphones(arguments.microphones, context);
  std::vector<std::unique_ptr<audio::Recording>> signals;
  std::vector<double> levels;
  std::vector<beam::Target> targets;
  const auto add_signal = [&](double rms, double hertz) {
    const uint32_t seed = arguments.seed * 1024 + static_cast<uint32_t>(signals.size());
    signals.push_back(hertz > 0 ? audio::make_tone(hertz, arguments.rate, length)
                                : audio::make_noise(seed, arguments.rate, length));
    levels.push_back(rms);
  };
  for (const SimulatedSource& source : sources) {
    add_signal(source.rms, source.hertz);
    targets.push_back(source.target);
  }
  for (size_t i = 0; i < microphones.places.size(); ++i) add_signal(arguments.noise, 0);

  return {
      std::make_shared<audio::AudioSource>(std::move(signals), std::vector<int>(), levels, context),
      std::make_unique<beam::DelaySum>(beam::hearing_mix(microphones, targets), arguments.rate,
                                       arguments.job.view.port ? microphones.longest_delay() : 0),
      microphones, targets};
}

ExitStatus run_simulate(SimulateArguments arguments, Caller& caller) {
  if (arguments.output.empty() && !arguments.seconds) {
    arguments.job.view.is_endless = arguments.job.view.is_realtime = true;
    arguments.seconds = kLongestSimulation;
  }
  require_output(arguments.output, arguments.job.view);
  const std::vector<SimulatedSource> sources = sources_of(arguments);
  Job job(caller, arguments.job, {arguments.microphones.array}, {arguments.output});
  const std::unique_ptr<Sink> sink =
      audio::open_audio_output(arguments.output, job.policy(), job.io());
  const Soundscape scape = make_soundscape(
      arguments, sources, std::llround(arguments.seconds.value_or(1) * arguments.rate), job.io());
  const auto rate = static_cast<double>(arguments.rate);
  std::vector<std::string> sounds;
  for (const SimulatedSource& source : sources) {
    const bool is_usual = source.rms == SimulatedSource().rms && source.hertz == 0;
    sounds.push_back(is_usual ? "" : fmt::format(",{},{}", source.rms, source.hertz));
  }
  const view::BeamScene scene{
      .microphones = scape.microphones,
      .rate = rate,
      .sources_sought = static_cast<int>(sources.size()),
      .sources = scape.sources,
      .source_sounds = sounds,
      .retarget = view::retarget_sum(*scape.hearing, scape.microphones, rate, beam::hearing_mix)};
  job.run(
      {.source = scape.signals.get(), .operators = {scape.hearing.get()}, .sinks = {sink.get()}},
      {scape.hearing->cpu_seconds_per_frame()},
      std::make_shared<view::BeamPanel>(view::Heading{"beam simulate", arguments.microphones.array},
                                        scene));
  return job.finish(
      fmt::format("{} microphones at {} Hz", scape.microphones.places.size(), arguments.rate));
}

// Each step of the input makes a sample.
Plan plan_hearing(const SimulateArguments& arguments, const IoContext& context) {
  Soundscape scape = make_soundscape(arguments, sources_of(arguments), INT64_MAX, context);
  Plan plan{.workload = {scape.hearing->cpu_seconds_per_frame()},
            .output = make_sound_format(static_cast<int>(scape.microphones.places.size()),
                                        arguments.rate),
            .made_input = scape.signals->format()};
  plan.host_work.condition = [signals = scape.signals](std::byte* samples, int64_t /*position*/,
                                                       int64_t count) {
    const StreamFormat& format = signals->format();
    signals
        ->read({{samples, format.batch_bytes(count)},
                format.frame_stride(),
                static_cast<size_t>(count)})
        .complete();
  };
  plan.operators.push_back(std::move(scape.hearing));
  return plan;
}

void add_simulate_options(CLI::App& command, SimulateArguments& arguments) {
  add_microphone_options(command, arguments.microphones);
  command.add_option("--point", arguments.points, "A source, in metres; may be repeated")
      ->type_name("X,Y,Z[,RMS[,HZ]]")
      ->allow_extra_args(false);
  command
      .add_option("--direction", arguments.directions, "A far source, in degrees; may be repeated")
      ->type_name("AZ,EL[,RMS[,HZ]]")
      ->allow_extra_args(false);
  add_count(command, "--rate", arguments.rate, 1, 10'000'000, "48000 by default")->type_name("HZ");
  add_real(command, "--noise", arguments.noise, 0.0, 1e6, "Each microphone's own; 0.001 by default")
      ->type_name("RMS");
  add_count(command, "--seed", arguments.seed, 0, UINT32_MAX, "Another number gives other noise");
}

}  // namespace

Planner add_simulate_step(CLI::App& command) {
  auto arguments = std::make_shared<SimulateArguments>();
  add_simulate_options(command, *arguments);
  return [arguments](const Situation& situation) {
    return plan_hearing(*arguments, situation.job.io());
  };
}

void add_simulate_command(CLI::App& beam, Caller& caller) {
  auto arguments = std::make_shared<SimulateArguments>();
  CLI::App& command = *beam.add_subcommand("simulate", "Make the recording that an array would");
  command.footer(
      "A source is white noise, or a tone of HZ. Its RMS is that at the origin, 0.1 by default.\n\n"
      "Example:\n"
      "  headrace beam simulate two.wav --array circle:16:0.2 --direction 30,0 --direction "
      "200,0,0.1,2000");
  command
      .add_option("OUT", arguments->output, "A wav, flac or raw file, or - for raw f32 on a pipe")
      ->type_name("");
  add_seconds(command, "--seconds", arguments->seconds, 0.001, kLongestSimulation,
              "1 by default; endless with --view and no OUT");
  add_simulate_options(command, *arguments);
  add_job_options(command, arguments->job);
  command.callback([arguments, &caller] { caller.status = run_simulate(*arguments, caller); });
}

}  // namespace headrace::cli
