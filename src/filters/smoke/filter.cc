#include "filters/filter.h"

#include <filesystem>

#include "base/names.h"
#include "filters/smoke/simulation.h"

namespace headrace::smoke {
namespace {

constexpr int64_t kMaxSteps = 1'000'000'000;

Size read_cells(const Setting& given) {
  const std::vector<int64_t> sides = given.sides();
  if (sides.size() != 2 && sides.size() != 3) given.refuse("NXxNY or NXxNYxNZ, as in 128x256x128");
  Size size{1, 1, 1};
  for (size_t i = 0; i < sides.size(); ++i)
    size[i] = static_cast<int>(std::clamp<int64_t>(sides[i], 0, INT_MAX - 1));
  return size;
}

Plane read_picture_size(const Setting& given) {
  const std::vector<int64_t> sides = given.sides();
  const auto fits = [](int64_t side) { return side >= 2 && side <= 8192; };
  if (sides.size() != 2 || !std::ranges::all_of(sides, fits))
    given.refuse("WIDTHxHEIGHT, each from 2 to 8192");
  return {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
}

std::vector<std::string> scene_names() {
  std::vector<std::string> names;
  for (const auto& scene : built_in_scenes(2)) names.push_back(scene.first);
  return names;
}

Scene find_scene(const OptionFile& file, int axes, FileReader& reader) {
  const std::string& name = file.name;
  for (const auto& [known, scene] : built_in_scenes(axes)) {
    if (known == lower_case(name)) return scene;
  }
  std::error_code ignored;
  if (name != kPipeName && extension_of(name).empty() && !std::filesystem::exists(name, ignored) &&
      !file.text)
    throw UsageError("--scene: '{}' is neither a file nor one of {}", name,
                     fmt::join(scene_names(), ", "));
  return read_scene(file, reader);
}

Summary summary_of(const Record& record, Size size) {
  const double iterations = static_cast<double>(record.iterations) /
                            static_cast<double>(std::max<int64_t>(record.steps, 1));
  return {fmt::format("{}; {:.1f} pressure iterations each, to a residual of {:.1e}",
                      size_text(size), iterations, record.worst_residual),
          {{"iterations_per_step", iterations},
           {"worst_residual", record.worst_residual},
           {"solver_bytes", record.usage.traffic_bytes}}};
}

class SmokeFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    using Type = Option::Type;
    options.integer("steps", steps_, 1, kMaxSteps, "Endless with --view and no OUT")
        .only_for(Option::Scope::files);
    options.add("size", Type::sides, options_.size, read_cells, "Cells across, up and in depth")
        .shown_as("NXxNY[xNZ]")
        .by_default("512x512");
    options
        .add("scene", Type::document, scene_, &Setting::file,
             "plume, obstacle, cavity, taylor-green, or a JSON file")
        .shown_as("NAME")
        .by_default(scene_.name)
        .suggest(scene_names());
    options.seconds("time-step", time_step_, kMinTimeStep, kMaxTimeStep, "Instead of the scene's");
    options.number("tolerance", options_.tolerance, 1e-7, 0.5, "The pressure's relative residual");

    options.begin_group("Output");
    const auto read_every = [](const Setting& given) {
      const FramesOrTime every = given.frames_or_time(true);
      if (every == FramesOrTime(0) || every == FramesOrTime(Time::zero()))
        given.refuse("from 1 step on");
      return every;
    };
    options
        .add("every", Type::frames_or_time, every_, read_every,
             "A result for so many steps, or so much simulated time, and for the last step")
        .by_default("1");
    using enum Quantity;
    options.choice("field", options_.quantity,
                   {{"density", density},
                    {"heat", heat},
                    {"pressure", pressure},
                    {"velocity", velocity},
                    {"u", u},
                    {"v", v},
                    {"w", w}},
                   "For arrays");
    options.add("picture", Type::sides, picture_, read_picture_size, "The size of video and PNG")
        .shown_as("WIDTHxHEIGHT");
    options.add("fps", Type::rate, options_.rate, &Setting::rate, "Of video").by_default("60");
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    check_size(options_.size);
    names_field_ = options.is_given("field");
    output_ = environment.output;
    options_.has_preview = environment.has_page;
    Scene& scene = options_.scene = find_scene(scene_, axes_of(options_.size), environment);
    scene.time_step = time_step_.value_or(scene.time_step);
    const auto* time = std::get_if<Time>(&every_);
    options_.every = time == nullptr
                         ? std::get<int64_t>(every_)
                         : std::max<int64_t>(std::llround(seconds(*time) / scene.time_step), 1);
    if (scene.emitters.empty() && !names_field_)
      environment.notices.warn("the scene has no emitters, so there is no smoke to see");
    for (size_t i = 0; i < scene.emitters.size(); ++i) {
      const auto buries = [&](const Body& obstacle) {
        return lies_within(scene.emitters[i].body, obstacle, options_.size);
      };
      if (std::ranges::any_of(scene.obstacles, buries))
        environment.notices.warn(
            fmt::format("emitter {} lies inside an obstacle, so it gives no smoke", i + 1));
    }
    const bool is_endless = environment.is_only_watched && !options.is_given("steps");
    if (is_endless) steps_ = kMaxSteps;
    return {.is_endless = is_endless};
  }

  Plan plan(const FilterInput& input) override {
    Options options = options_;
    options.picture = picture_for(input.destination);
    if (input.destination == Destination::picture) {
      if (options.every > 1 && options.every < steps_)
        throw UsageError("{}: holds one picture; number the files, as in out_%04d.png", output_);
      options.every = steps_;
    }
    Plan plan;
    Simulation& simulation = plan.add(std::make_unique<Simulation>(options));
    plan.output = simulation.output_format();
    plan.workload = {.cpu_seconds_per_frame = simulation.cpu_seconds_per_step(),
                     .memory_bytes = simulation.bytes_needed(),
                     .launches_per_frame = simulation.launches_per_step()};
    plan.steps = steps_;
    plan.title = fmt::format("{}, {}", scene_.name, size_text(options.size));
    if (!options.picture) plan.axes = simulation.array_shape();
    plan.count = (steps_ - 1) / options.every + 1;
    plan.exhibit = &simulation;
    plan.finish = [&simulation, size = options.size] {
      return summary_of(simulation.record(), size);
    };
    return plan;
  }

 private:
  // None for a field.
  std::optional<PictureLayout> picture_for(Destination destination) const {
    using enum Destination;
    const bool is_still = destination == picture || destination == numbered_pictures;
    const bool is_open = destination == nowhere || destination == program;
    if (is_open && picture_ && names_field_) throw UsageError("give either --field or --picture");
    if (!(is_still || destination == video || (destination == pipe && !names_field_) ||
          (is_open && picture_))) {
      if (picture_) throw UsageError("--picture is for video and PNG");
      return std::nullopt;
    }
    if (names_field_) throw UsageError("--field is for arrays; write a .npy file");
    const Plane size = picture_.value_or(usual_picture_size(options_.size));
    if (is_still || output_.empty())
      return PictureLayout{size.columns, size.rows, ColourModel::rgb};
    if (size.columns % 2 != 0 || size.rows % 2 != 0)
      throw UsageError("--picture: the sides of a video must be even");
    return PictureLayout{size.columns, size.rows, ColourModel::yuv, 1, 1};
  }

  Options options_{.size = {512, 512, 1}};
  int64_t steps_ = 300;
  OptionFile scene_{"plume"};
  std::optional<double> time_step_;
  FramesOrTime every_ = 1;
  std::optional<Plane> picture_;
  bool names_field_ = false;
  std::string output_;
};

}  // namespace
}  // namespace headrace::smoke

namespace headrace::filters {

extern const FilterDescriptor kSmoke{
    .name = "smoke",
    .help = "Simulate smoke in two or three dimensions",
    .takes = Media::nothing,
    .gives = Media::arrays,
    .make = make_filter<smoke::SmokeFilter>,
    .examples =
        "Video shows each step, a PNG the last or each, and NPY holds a field; - is a Y4M pipe.\n\n"
        "Examples:\n"
        "  headrace smoke plume.mp4 --size 512x512 --steps 600\n"
        "  headrace smoke ball.png --size 128x192x128 --steps 240 --scene obstacle\n"
        "  headrace smoke flow.npy --size 64x64 --steps 2000 --scene cavity --field velocity"};

}  // namespace headrace::filters
