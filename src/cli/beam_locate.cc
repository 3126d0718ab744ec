#include "cli/window_options.h"
#include "filters/beam/search.h"

namespace headrace::cli {
namespace {

using Layout = beam::Directions::Layout;

struct LocateArguments {
  std::vector<std::string> names;
  std::optional<beam::SpectralMethod> method;
  int sources = 1;
  std::optional<double> resolution;
  double min_power = 0;
  bool is_json = false;
  WindowOptions windows;
  SoundOptions sound;

  beam::SpectralMethod chosen_method() const {
    return method.value_or(sources > 1 ? beam::SpectralMethod::music
                                       : beam::SpectralMethod::srp_phat);
  }
};

// Never minus zero, which would be printed with its sign.
double to_decimals(double value, int decimals) {
  const double scale = std::pow(10, decimals);
  return std::round(value * scale) / scale + 0.0;
}

std::string vector_text(Point way) {
  return fmt::format("{:.4f}, {:.4f}, {:.4f}", to_decimals(way.x, 4), to_decimals(way.y, 4),
                     to_decimals(way.z, 4));
}

// Prints the peaks of each map as it comes.
class BearingPrinter final : public Sink {
 public:
  BearingPrinter(const beam::Search& search, bool is_json, Caller& caller)
      : search_(search), is_json_(is_json), out_(caller, {}) {}

  void begin(const StreamFormat& /*format*/) override {
    if (is_json_) return;
    out_.write(fmt::format("  time (s)  source  azimuth  elevation   power{}\n",
                           is_line() ? "   cone" : ""));
  }

  void write(const HostBatch& batch) override {
    std::string lines;
    for (size_t i = 0; i < batch.count; ++i) {
      const std::span map(reinterpret_cast<const float*>(batch.frame(i).data()),
                          search_.directions.shape().samples());
      int source = 1;
      for (const beam::Bearing& bearing : search_.sources_in(map))
        lines += line_for(batch.info[i], source++, bearing);
    }
    out_.write(lines);
  }

  void finish() override { out_.commit(); }

 private:
  bool is_line() const { return search_.directions.layout() == Layout::line; }

  std::string line_for(const FrameInfo& window, int source, const beam::Bearing& bearing) const {
    const Point way = bearing.direction;
    const int decimals = is_json_ ? 2 : 1;
    const double azimuth = std::fmod(to_decimals(bearing.azimuth(), decimals) + 360, 360);
    const double elevation = to_decimals(bearing.elevation(), decimals);
    const double cone = bearing.angle_from(search_.directions.axis());
    if (!is_json_) {
      return fmt::format("{:10.3f}  {:6}  {:7.1f}  {:9.1f}  {:6.3f}{}\n", seconds(window.time),
                         source, azimuth, elevation, bearing.power,
                         is_line() ? fmt::format("  {:5.1f}", cone) : "");
    }
    return fmt::format(
        R"({{"time_s": {:.6f}, "duration_s": {:.6f}, "source": {}, "azimuth_deg": {:.2f}, "elevation_deg": {:.2f}, "unit_vector": [{}], "power": {:.4g}{}}})"
        "\n",
        seconds(window.time), seconds(window.duration), source, azimuth, elevation,
        vector_text(way), bearing.power,
        is_line() ? fmt::format(R"(, "cone_deg": {:.2f})", cone) : "");
  }

  beam::Search search_;
  bool is_json_;
  Printout out_;
};

void tell_limits(const beam::Directions& directions, Notices& notices) {
  if (directions.layout() == Layout::flat) {
    notices.note(fmt::format(
        "a flat array cannot tell its two sides apart; the search is on the side of ({})",
        vector_text(directions.axis())));
  } else if (directions.layout() == Layout::line) {
    notices.warn(fmt::format(
        "a line array cannot tell front from back or above from below: a source is anywhere on a "
        "cone round ({}), and the azimuth and elevation are of one direction on it",
        vector_text(directions.axis())));
  }
}

struct Locator {
  beam::Search search;
  std::unique_ptr<beam::SpectralMap> map;
  double cpu_seconds_per_frame = 0;
};

Locator make_locator(const LocateArguments& arguments, const Listening& sound) {
  const int block = arguments.windows.choose_block(beam::usual_search_block(sound.rate), sound);
  const beam::SpectralOptions options = beam::search_options(
      arguments.chosen_method(), arguments.sources, block, arguments.windows.band, sound.rate);
  const double highest = (options.bins.first + options.bins.count) * sound.rate / options.block;
  const beam::Directions directions(sound.microphones, highest, arguments.resolution);
  tell_limits(directions, sound.io.notices);
  auto map = std::make_unique<beam::SpectralMap>(
      beam::Survey{sound.microphones, directions.targets(), directions.shape(), sound.rate,
                   arguments.windows.window(sound), sound.first_sample, sound.fault_report()},
      options);
  const double cost = map->cpu_seconds_per_frame(sound.length.value_or(INT64_MAX));
  return {
      {directions, arguments.sources, arguments.min_power, options.method}, std::move(map), cost};
}

ExitStatus run_locate(const LocateArguments& arguments, Caller& caller) {
  SoundJob job(caller, arguments.sound, arguments.names, "");
  const Locator locator = make_locator(arguments, job.listening());
  BearingPrinter printer(locator.search, arguments.is_json, caller);
  job.set_scene("beam locate", {.sources_sought = arguments.sources,
                                .search = locator.search,
                                .maps_often = arguments.windows.seconds.has_value()});
  return job.run(*locator.map, printer, locator.cpu_seconds_per_frame);
}

Plan plan_search(const LocateArguments& arguments, const Situation& situation) {
  Plan plan;
  Locator locator = make_locator(arguments, listen_in(situation, arguments.sound, plan));
  plan.workload = {locator.cpu_seconds_per_frame};
  plan.operators.push_back(std::move(locator.map));
  plan.host_work.interpret = [search = locator.search, is_json = arguments.is_json,
                              &caller = situation.job.caller()](Sink& /*results*/) {
    return std::make_unique<BearingPrinter>(search, is_json, caller);
  };
  return plan;
}

void add_locate_options(CLI::App& command, LocateArguments& arguments) {
  add_count(command, "--sources", arguments.sources, 1, 16, "How many to find; 1 by default");
  add_choice(command, "--method", arguments.method,
             {{"auto", std::nullopt},
              {"srp-phat", beam::SpectralMethod::srp_phat},
              {"music", beam::SpectralMethod::music}},
             "auto is SRP-PHAT for one source, and MUSIC for several");
  add_window_options(command, arguments.windows, "about 30 ms",
                     "500,8000, and tones of any pitch,");
  add_real(command, "--resolution", arguments.resolution, 0.5, 30,
           "The step of the search; 1 to 3 by default, to suit the array")
      ->type_name("DEG");
  add_real(command, "--min-power", arguments.min_power, 0, 1,
           "Leave out weaker sources; power is from 0 to 1")
      ->type_name("POWER");
}

}  // namespace

Planner add_locate_step(CLI::App& command) {
  auto arguments = std::make_shared<LocateArguments>(LocateArguments{.is_json = true});
  add_locate_options(command, *arguments);
  add_listening_options(command, arguments->sound);
  return [arguments](const Situation& situation) { return plan_search(*arguments, situation); };
}

void add_locate_command(CLI::App& beam, Caller& caller) {
  auto arguments = std::make_shared<LocateArguments>();
  CLI::App& command =
      *beam.add_subcommand("locate", "Find the directions of talkers or other sources");
  command.footer(
      "Examples:\n"
      "  headrace beam locate room.wav --array respeaker\n"
      "  headrace beam locate meeting.wav --array mics.csv --sources 2 --every 0.5 --json");
  command.add_option("IN", arguments->names, "Sound as for steer")->required()->type_name("");
  add_locate_options(command, *arguments);
  command.add_flag("--json", arguments->is_json, "A line of JSON for each source, not a table");
  add_sound_options(command, arguments->sound);
  command.callback([arguments, &caller] { caller.status = run_locate(*arguments, caller); });
}

}  // namespace headrace::cli
