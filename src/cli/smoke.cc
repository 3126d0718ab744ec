#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "base/names.h"
#include "cli/commands.h"
#include "engine/step_source.h"
#include "filters/smoke/scenes.h"
#include "filters/smoke/simulation.h"
#include "io/frames/file_names.h"
#include "io/frames/frame_output.h"
#include "io/scene_input.h"
#include "view/smoke_panel.h"

namespace headrace::cli {
namespace {

constexpr int64_t kMaxSteps = 1'000'000'000;

struct SmokeArguments {
  smoke::Options simulation{.size = {512, 512, 1}};
  int64_t steps = 300;
  bool names_steps = false;
  std::string scene = "plume";
  std::optional<double> time_step;
  std::optional<Plane> picture;
  bool names_field = false;
  frames::OutputOptions output;
  JobOptions job;
};

smoke::Size parse_cells(const std::string& flag, const std::string& text) {
  const std::vector<int64_t> sides = parse_sides(text);
  if (sides.size() != 2 && sides.size() != 3)
    throw UsageError("{}: '{}' is not NXxNY or NXxNYxNZ, as in 128x256x128", flag, text);
  smoke::Size size{1, 1, 1};
  for (size_t i = 0; i < sides.size(); ++i)
    size[i] = static_cast<int>(std::clamp<int64_t>(sides[i], 0, INT_MAX - 1));
  return size;
}

Plane parse_picture(const std::string& flag, const std::string& text) {
  const std::vector<int64_t> sides = parse_sides(text);
  const auto fits = [](int64_t side) { return side >= 2 && side <= 8192; };
  if (sides.size() != 2 || !std::ranges::all_of(sides, fits))
    throw UsageError("{}: '{}' is not WIDTHxHEIGHT, each from 2 to 8192", flag, text);
  return {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
}

smoke::Scene find_scene(const std::string& name, int axes, const IoContext& context) {
  std::vector<std::string> names;
  for (auto& [known, scene] : smoke::built_in_scenes(axes)) {
    if (known == lower_case(name)) return scene;
    names.push_back(known);
  }
  std::error_code ignored;
  if (name != kPipeName && extension_of(name).empty() && !std::filesystem::exists(name, ignored) &&
      context.supplied(&Supplies::texts, name) == nullptr)
    throw UsageError("--scene: '{}' is neither a file nor one of {}", name, fmt::join(names, ", "));
  return read_scene(name, context);
}

// Decides between pictures and fields, and how many.
void choose_results(SmokeArguments& arguments) {
  const VideoOutputOptions& target = arguments.output.target;
  smoke::Options& options = arguments.simulation;
  const frames::FileKind kind = frames::kind_of_output(target);
  const bool is_png = kind == frames::FileKind::png;
  const bool draws =
      is_png || kind == frames::FileKind::video || (target.path == kNullName && arguments.picture);
  if (!draws) {
    if (arguments.picture) throw UsageError("--picture is for video and PNG");
    return;
  }
  if (arguments.names_field) throw UsageError("--field is for arrays; write a .npy file");
  const Plane size = arguments.picture.value_or(smoke::usual_picture_size(options.size));
  if (!is_png && (size.columns % 2 != 0 || size.rows % 2 != 0))
    throw UsageError("--picture: the sides of a video must be even");
  options.picture = is_png ? PictureLayout{size.columns, size.rows, ColourModel::rgb}
                           : PictureLayout{size.columns, size.rows, ColourModel::yuv, 1, 1};
  arguments.output.are_pictures = true;
  if (!is_png || frames::NumberedName::parse(target.path)) return;
  if (options.every > 1 && options.every < arguments.steps)
    throw UsageError("{}: holds one picture; number the files, as in out_%04d.png", target.path);
  options.every = arguments.steps;
}

void set_scene(SmokeArguments& arguments, const IoContext& context) {
  smoke::Options& options = arguments.simulation;
  options.scene = find_scene(arguments.scene, smoke::axes_of(options.size), context);
  options.scene.time_step = arguments.time_step.value_or(options.scene.time_step);
  if (options.scene.emitters.empty() && (options.picture || !arguments.names_field))
    context.notices.warn("the scene has no emitters, so there is no smoke to see");
  for (const int number : smoke::buried_emitters(options.scene, options.size))
    context.notices.warn(
        fmt::format("emitter {} lies inside an obstacle, so it gives no smoke", number));
}

Workload workload_of(const smoke::Simulation& simulation) {
  return {.cpu_seconds_per_frame = simulation.cpu_seconds_per_step(),
          .memory_bytes = simulation.bytes_needed(),
          .launches_per_frame = simulation.launches_per_step()};
}

Plan plan_smoke(SmokeArguments arguments, const IoContext& context) {
  smoke::Options& options = arguments.simulation;
  smoke::check_size(options.size);
  if (const std::optional<Plane> size = arguments.picture) {
    if (arguments.names_field) throw UsageError("give either --field or --picture");
    options.picture = {size->columns, size->rows, ColourModel::rgb};
  }
  set_scene(arguments, context);
  auto simulation = std::make_unique<smoke::Simulation>(options);
  Plan plan{.workload = workload_of(*simulation), .output = simulation->output_format()};
  if (!options.picture) plan.axes = simulation->array_shape();
  plan.operators.push_back(std::move(simulation));
  return plan;
}

ExitStatus run_smoke(SmokeArguments arguments, Caller& caller) {
  smoke::Options& options = arguments.simulation;
  VideoOutputOptions& target = arguments.output.target;
  view::Options& view = arguments.job.view;
  if (target.path.empty() && !arguments.names_steps) {
    view.is_endless = view.is_realtime = true;
    arguments.steps = kMaxSteps;
  }
  require_output(target.path, view);
  options.has_preview = view.port.has_value();
  if (target.path == kPipeName && target.format.empty() && !arguments.names_field)
    target.format = "y4m";
  smoke::check_size(options.size);
  choose_results(arguments);
  Job job(caller, arguments.job, {arguments.scene}, {target.path});
  set_scene(arguments, job.io());
  smoke::Simulation simulation(options);

  target.policy = job.policy();
  if (!options.picture) arguments.output.shape = simulation.array_shape();
  const std::unique_ptr<Sink> sink = frames::open_frame_output(
      arguments.output, (arguments.steps - 1) / options.every + 1, job.io());
  StepSource source(arguments.steps);
  job.run({.source = &source, .operators = {&simulation}, .sinks = {sink.get()}},
          workload_of(simulation),
          std::make_shared<view::SmokePanel>(
              view::Heading{"smoke",
                            fmt::format("{}, {}", arguments.scene, smoke::size_text(options.size)),
                            "steps", 1, options.rate},
              simulation));

  const smoke::Record& record = simulation.record();
  const double iterations = static_cast<double>(record.iterations) /
                            static_cast<double>(std::max<int64_t>(record.steps, 1));
  return job.finish(fmt::format("{}; {:.1f} pressure iterations each, to a residual of {:.1e}",
                                smoke::size_text(options.size), iterations, record.worst_residual),
                    Job::Product::steps,
                    {{"iterations_per_step", iterations},
                     {"worst_residual", record.worst_residual},
                     {"solver_bytes", record.usage.traffic_bytes}});
}

void add_smoke_options(CLI::App& command, SmokeArguments& arguments) {
  smoke::Options& options = arguments.simulation;
  add_parsed(command, "--size", options.size, parse_cells,
             "Cells across, up and in depth; 512x512 by default")
      ->type_name("NXxNY[xNZ]");
  command
      .add_option("--scene", arguments.scene,
                  "plume (the default), obstacle, cavity, taylor-green, or a JSON file")
      ->type_name("NAME");
  add_seconds(command, "--time-step", arguments.time_step, smoke::kMinTimeStep, smoke::kMaxTimeStep,
              "Instead of the scene's");
  add_real(command, "--tolerance", options.tolerance, 1e-7, 0.5,
           "The pressure's relative residual; 1e-4 by default")
      ->type_name("VALUE");

  const std::string group = "Output";
  add_count(command, "--every", options.every, 1, kMaxSteps,
            "Write only every Nth step, and the last")
      ->group(group);
  using enum smoke::Quantity;
  add_choice(command, "--field", options.quantity,
             {{"density", density},
              {"heat", heat},
              {"pressure", pressure},
              {"velocity", velocity},
              {"u", u},
              {"v", v},
              {"w", w}},
             "For arrays", group);
  command.get_option("--field")->each(
      [&arguments](const std::string& /*field*/) { arguments.names_field = true; });
  add_parsed(command, "--picture", arguments.picture, parse_picture, "The size of video and PNG")
      ->type_name("WIDTHxHEIGHT")
      ->group(group);
  add_parsed(command, "--fps", options.rate, parse_rate, "Of video; 60 by default")
      ->type_name("RATE")
      ->group(group);
}

}  // namespace

Planner add_smoke_step(CLI::App& command) {
  auto arguments = std::make_shared<SmokeArguments>();
  add_smoke_options(command, *arguments);
  return [arguments](const Situation& situation) {
    return plan_smoke(*arguments, situation.job.io());
  };
}

void add_smoke_command(CLI::App& app, Caller& caller) {
  auto arguments = std::make_shared<SmokeArguments>();
  CLI::App& command = *app.add_subcommand("smoke", "Simulate smoke in two or three dimensions");
  command.footer(
      "Examples:\n"
      "  headrace smoke plume.mp4 --size 512x512 --steps 600\n"
      "  headrace smoke ball.png --size 128x192x128 --steps 240 --scene obstacle\n"
      "  headrace smoke flow.npy --size 64x64 --steps 2000 --scene cavity --field velocity");
  command
      .add_option("OUT", arguments->output.target.path,
                  "Video; PNG of the last step, or f_%04d.png; NPY of a field; - for Y4M; or null")
      ->type_name("");
  add_count(command, "--steps", arguments->steps, 1, kMaxSteps,
            "300 by default; endless with --view and no OUT")
      ->each([arguments](const std::string& /*steps*/) { arguments->names_steps = true; });
  add_smoke_options(command, *arguments);
  add_video_options(command, arguments->output.target);
  add_job_options(command, arguments->job);
  command.callback([arguments, &caller] { caller.status = run_smoke(*arguments, caller); });
}

}  // namespace headrace::cli
