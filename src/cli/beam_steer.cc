#include "cli/sound_job.h"
#include "io/audio/audio_output.h"
#include "io/audio/microphones.h"
#include "ops/beam/delay_sum.h"
#include "ops/beam/mvdr_beams.h"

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
  if (targets.size() > audio::kMostChannels)
    throw UsageError("there are {} beams, and the limit is {}", targets.size(),
                     audio::kMostChannels);
  return targets;
}

template <class Beams>
ExitStatus run_beams(SoundJob& job, Beams beams, Sink& sink) {
  job.io().notices.note(fmt::format(
      "the latency is {} samples ({:.2f} ms), plus a packet; the output is aligned with the input",
      beams.latency_samples(), 1000 * static_cast<double>(beams.latency_samples()) / job.rate()));
  return job.run_filter(beams, sink, beams.cpu_seconds_per_frame(), beams.lead_in(),
                        beams.latency_samples());
}

ExitStatus run_steer(const SteerArguments& arguments) {
  const std::vector<beam::Target> targets = targets_of(arguments);
  SoundJob job(arguments.sound, input_names(arguments.names), arguments.names.back());
  const std::unique_ptr<Sink> sink =
      audio::open_audio_output(arguments.names.back(), job.policy(), job.io());
  if (arguments.is_mvdr)
    return run_beams(job, beam::MvdrBeams(job.microphones(), targets, job.rate(), arguments.mvdr),
                     *sink);
  return run_beams(job, beam::DelaySum(beam::steering_mix(job.microphones(), targets), job.rate()),
                   *sink);
}

}  // namespace

void add_steer_command(CLI::App& beam, ExitStatus& status) {
  auto arguments = std::make_shared<SteerArguments>();
  CLI::App& command = *beam.add_subcommand("steer", "Listen in one direction or several");
  command.footer(
      "Examples:\n"
      "  headrace beam steer room.wav talker.wav --array respeaker --azimuth 180 --elevation 20\n"
      "  headrace beam steer 'mic*.flac' two.wav --array mics.csv --point 1,0,2 --point -1,0,2");
  command
      .add_option("IN OUT", arguments->names,
                  "WAV, FLAC or HDF5, or a file for each microphone; - for a pipe")
      ->type_name("");
  command
      .add_option("--azimuth", arguments->azimuths,
                  "Counter-clockwise from +x; a list makes a channel for each")
      ->type_name("DEG")
      ->allow_extra_args(false);
  command.add_option("--elevation", arguments->elevations, "Above the x-y plane; 0 by default")
      ->type_name("DEG")
      ->allow_extra_args(false);
  command.add_option("--point", arguments->points, "A focus, in metres; may be repeated")
      ->type_name("X,Y,Z")
      ->allow_extra_args(false);
  add_choice(command, "--method", arguments->is_mvdr, {{"delay-and-sum", false}, {"mvdr", true}},
             "MVDR adapts, to shut out other sources");
  add_real(command, "--loading", arguments->mvdr.loading, 1e-4, 1e3,
           "Of MVDR, 0.1 by default; more is gentler")
      ->type_name("SHARE");
  add_real(command, "--memory", arguments->mvdr.memory_seconds, 0.01, 1e4,
           "How much sound MVDR adapts to; 2 by default")
      ->type_name("S");
  add_block_option(command, arguments->mvdr.block, "Of MVDR, and its latency");
  add_sound_options(command, arguments->sound);
  command.callback([arguments, &command, &status] {
    require_for(command, {"--loading", "--memory", "--block"}, arguments->is_mvdr, "mvdr");
    status = run_steer(*arguments);
  });
}

}  // namespace headrace::cli
