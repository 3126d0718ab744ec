#include "cli/window_options.h"
#include "filters/beam/spectral_map.h"
#include "filters/beam/time_map.h"
#include "io/frames/frame_output.h"

namespace headrace::cli {
namespace {

using beam::SpectralMethod;

// The square of 20 µPa.
constexpr double kHearingThreshold = 4e-10;

struct MapMethod {
  std::optional<SpectralMethod> spectral;  // none: in the time domain
  std::string title;
};

struct MapArguments {
  std::vector<std::string> names;
  std::string grid;
  MapMethod method;
  std::optional<bool> removes_diagonal;
  std::optional<double> centre;
  int bands_per_octave = 3;
  double overlap = 50;  // in per cent
  WindowOptions windows;
  beam::SpectralOptions spectral;
  pictures::LevelPlot plot;
  VideoOutputOptions target;
  SoundOptions sound;
};

using beam::Grid;

Grid parse_grid(const std::string& text, const Listening& sound) {
  const std::vector<double> numbers =
      parse_numbers("--grid", text, 6, 6, "XMIN,XMAX,YMIN,YMAX,Z,STEP in metres");
  const double step = numbers[5];
  if (step <= 0 || numbers[1] < numbers[0] || numbers[3] < numbers[2])
    throw UsageError("--grid: '{}' must have XMIN <= XMAX, YMIN <= YMAX and STEP > 0", text);
  const Grid grid = Grid::with_step({numbers[0], numbers[1]}, {numbers[2], numbers[3]}, numbers[4],
                                    step, sound.microphones.places.size());
  for (const auto& [name, axis] : {std::pair('x', grid.x), std::pair('y', grid.y)}) {
    if (std::abs(axis.last - axis.first - step * (axis.count - 1)) < step / 100) continue;
    sound.io.notices.warn(fmt::format(
        "--grid: a step of {:g} does not fit {}, which gets {} from {:g} to {:g}", step, name,
        counted(axis.count, "point"), axis.first, axis.count > 1 ? axis.last : axis.first));
  }
  return grid;
}

beam::Survey survey_of(const Grid& grid, const MapArguments& arguments, const Listening& sound) {
  return {sound.microphones,
          grid.targets(),
          grid.shape(),
          sound.rate,
          arguments.windows.window(sound),
          sound.first_sample,
          sound.fault_report()};
}

beam::Band band_of(const MapArguments& arguments, double bin_width) {
  if (!arguments.centre) return arguments.windows.band.value_or(beam::Band{0, HUGE_VAL});
  if (arguments.bands_per_octave == 0) return {*arguments.centre, *arguments.centre + bin_width};
  return beam::Band::round(*arguments.centre, arguments.bands_per_octave);
}

beam::SpectralOptions spectral_options(const MapArguments& arguments, SpectralMethod method,
                                       const Listening& sound) {
  beam::SpectralOptions options = arguments.spectral;
  options.method = method;
  options.removes_diagonal = arguments.removes_diagonal.value_or(true);
  options.block = arguments.windows.choose_block(options.block, sound);
  options.hop = static_cast<int>(std::lround(options.block * (1 - arguments.overlap / 100)));
  options.bins =
      beam::Bins::in(band_of(arguments, sound.rate / options.block), options.block, sound.rate);
  return options;
}

// Adds its frequencies to `title`.
std::unique_ptr<beam::WindowedMap> make_map(const MapArguments& arguments, const Grid& grid,
                                            const Listening& sound, std::string& title) {
  const std::optional<SpectralMethod> method = arguments.method.spectral;
  if (!method) {
    return std::make_unique<beam::TimeMap>(survey_of(grid, arguments, sound),
                                           arguments.spectral.steering,
                                           arguments.removes_diagonal.value_or(false));
  }
  const beam::SpectralOptions options = spectral_options(arguments, *method, sound);
  const double bin_width = sound.rate / options.block;
  title += fmt::format(", {:.0f}", options.bins.first * bin_width);
  if (options.bins.count > 1)
    title += fmt::format(" to {:.0f}", (options.bins.first + options.bins.count - 1) * bin_width);
  title += " Hz";
  return std::make_unique<beam::SpectralMap>(survey_of(grid, arguments, sound), options);
}

Plan plan_map(const MapArguments& arguments, const Situation& situation) {
  Plan plan;
  const Listening sound = listen_in(situation, arguments.sound, plan);
  std::string title;
  std::unique_ptr<beam::WindowedMap> map =
      make_map(arguments, parse_grid(arguments.grid, sound), sound, title);
  plan.workload = {map->cpu_seconds_per_frame(sound.length.value_or(INT64_MAX))};
  plan.output = map->output_format(situation.input.rate);
  plan.operators.push_back(std::move(map));
  return plan;
}

ExitStatus run_map(MapArguments arguments, Caller& caller) {
  // With nothing to write, the maps are for the page.
  if (arguments.names.size() == 1 && !arguments.windows.seconds) arguments.windows.seconds = 0.1;
  arguments.names = with_output(arguments.names, arguments.sound.job.view);
  SoundJob job(caller, arguments.sound, input_names(arguments.names), arguments.names.back());
  const Listening sound = job.listening();
  const Grid grid = parse_grid(arguments.grid, sound);
  pictures::LevelPlot plot = arguments.plot;
  plot.x = grid.x;
  plot.y = grid.y;
  plot.reference = arguments.method.spectral == SpectralMethod::music ? 1 : kHearingThreshold;
  plot.title = fmt::format("{}, z = {:g} m", arguments.method.title, grid.z);
  const std::unique_ptr<beam::WindowedMap> map = make_map(arguments, grid, sound, plot.title);

  frames::OutputOptions output{
      .target = arguments.target, .plot = plot, .is_single = !arguments.windows.seconds};
  output.target.path = arguments.names.back();
  output.target.policy = job.policy();
  const std::unique_ptr<Sink> sink = frames::open_frame_output(output, std::nullopt, job.io());
  job.set_scene("beam map", {.grid = grid,
                             .maps_often = arguments.windows.seconds.has_value(),
                             .is_from_behind = plot.is_from_behind});
  return job.run(*map, *sink, map->cpu_seconds_per_frame(sound.length.value_or(INT64_MAX)));
}

void check_flags(const CLI::App& command, std::optional<SpectralMethod> method) {
  const auto is = [&](SpectralMethod one) { return method == one; };
  require_for(command,
              {"--band", "--bands-per-octave", "--frequencies", "--block", "--window", "--overlap"},
              method.has_value(), "conventional, mvdr, music or clean-sc");
  require_for(command, {"--diagonal"}, !is(SpectralMethod::mvdr) && !is(SpectralMethod::music),
              "conventional, time or clean-sc");
  require_for(command, {"--loading"}, is(SpectralMethod::mvdr), "mvdr");
  require_for(command, {"--sources"}, is(SpectralMethod::music), "music");
  require_for(command, {"--damping", "--iterations"}, is(SpectralMethod::clean_sc), "clean-sc");
}

void add_method_options(CLI::App& command, MapArguments& arguments) {
  beam::SpectralOptions& spectral = arguments.spectral;
  add_choice(command, "--method", arguments.method,
             {{"conventional", {SpectralMethod::conventional, "Conventional"}},
              {"time", {std::nullopt, "Delay and sum"}},
              {"mvdr", {SpectralMethod::mvdr, "MVDR"}},
              {"music", {SpectralMethod::music, "MUSIC"}},
              {"clean-sc", {SpectralMethod::clean_sc, "CLEAN-SC"}}},
             "All but time work in the frequency domain");
  add_choice(command, "--steering", spectral.steering,
             {{"true-level", beam::Steering::true_level},
              {"true-location", beam::Steering::true_location},
              {"classic", beam::Steering::classic},
              {"inverse", beam::Steering::inverse}},
             "Acoular's four forms");
  add_choice(command, "--diagonal", arguments.removes_diagonal,
             {{"auto", std::nullopt}, {"remove", true}, {"keep", false}},
             "Each microphone's own power; auto keeps it only for time");
  add_real(command, "--loading", spectral.loading, 1e-6, 1e3,
           "Of MVDR, as a share of the mean power; more for shorter windows by default")
      ->type_name("SHARE");
  add_count(command, "--sources", spectral.sources, 1, 255, "That MUSIC assumes; 1 by default");
  add_real(command, "--damping", spectral.damping, 0.01, 1, "Of CLEAN-SC; 0.6 by default")
      ->type_name("SHARE");
  add_count(command, "--iterations", spectral.iterations, 1, 10'000,
            "Of CLEAN-SC at most; twice the microphones by default");
}

void add_spectrum_options(CLI::App& command, MapArguments& arguments) {
  add_window_options(command, arguments.windows, "1024", "all");
  CLI::Option* band = add_real(command, "--band", arguments.centre, 0.001, 5e6,
                               "The third of an octave round that frequency")
                          ->type_name("HZ")
                          ->excludes("--frequencies");
  add_count(command, "--bands-per-octave", arguments.bands_per_octave, 0, 96,
            "3 by default; 1 is an octave, and 0 a single bin")
      ->needs(band);
  add_choice(command, "--window", arguments.spectral.taper,
             {{"hann", beam::Taper::hann},
              {"hanning", beam::Taper::hann},
              {"rectangular", beam::Taper::rectangular},
              {"hamming", beam::Taper::hamming},
              {"blackman", beam::Taper::blackman},
              {"bartlett", beam::Taper::bartlett}},
             "The taper of a block");
  const auto parse_overlap = [](const std::string& flag, const std::string& text) {
    const double percent = parse_real(flag, std::string(trimmed(text, " %")));
    if (percent != 0 && !(percent >= 1 && percent <= 93.75))
      throw UsageError("{}: '{}' is not a percentage from 1 to 93.75, such as 50", flag, text);
    return percent;
  };
  add_parsed(command, "--overlap", arguments.overlap, parse_overlap, "Of blocks; 50 by default")
      ->type_name("PERCENT");
}

void add_map_options(CLI::App& command, MapArguments& arguments) {
  command.add_option("--grid", arguments.grid, "The points of the map, in metres, with both ends")
      ->required()
      ->type_name("XMIN,XMAX,YMIN,YMAX,Z,STEP");
  add_method_options(command, arguments);
  add_spectrum_options(command, arguments);
}

}  // namespace

Planner add_map_step(CLI::App& command) {
  auto arguments = std::make_shared<MapArguments>();
  add_map_options(command, *arguments);
  add_listening_options(command, arguments->sound);
  command.callback([arguments, &command] { check_flags(command, arguments->method.spectral); });
  return [arguments](const Situation& situation) { return plan_map(*arguments, situation); };
}

void add_map_command(CLI::App& beam, Caller& caller) {
  auto arguments = std::make_shared<MapArguments>();
  CLI::App& command = *beam.add_subcommand("map", "See where on a plane sound comes from");
  command.footer(
      "Examples:\n"
      "  headrace beam map fan.h5 fan.png --array mics.xml --grid -0.5,0.5,-0.5,0.5,1,0.01 --band "
      "4000\n"
      "  headrace beam map pass.wav pass.mp4 --array mics.csv --grid -2,2,-1,1,3,0.05 --every "
      "0.04");
  command
      .add_option("IN...OUT", arguments->names,
                  "Sound as for steer; then npy, png, map_%04d.png, a video, or null")
      ->type_name("");
  add_map_options(command, *arguments);
  add_real(command, "--dynamic-range", arguments->plot.range, 0.1, 200,
           "That pictures show; 15 by default")
      ->type_name("DB")
      ->group("Output");
  add_real(command, "--top", arguments->plot.top, -300, 400,
           "Of the pictures' scale; the peak by default")
      ->type_name("DB")
      ->group("Output");
  add_choice(command, "--seen-from", arguments->plot.is_from_behind,
             {{"front", false}, {"behind", true}},
             "From +z, with x to the right; or from -z, as a camera on the array sees", "Output");
  add_video_options(command, arguments->target);
  add_sound_options(command, arguments->sound);
  command.callback([arguments, &command, &caller] {
    check_flags(command, arguments->method.spectral);
    caller.status = run_map(*arguments, caller);
  });
}

}  // namespace headrace::cli
