#include "filters/remap/remap.h"

#include "base/error.h"
#include "cli/array_job.h"
#include "io/frames/table_input.h"

namespace headrace::cli {
namespace {

struct RemapOptions {
  std::vector<std::string> maps;
  std::vector<std::string> weights;
  remap::Interpolation interpolation{};
  ResultOptions result;
  int channels = 1;

  std::vector<std::string>& tables() {
    if (maps.empty() == weights.empty())
      throw UsageError("give either --map COORDS.npy or --weights TABLE.npz");
    return maps.empty() ? weights : maps;
  }
};

struct RemapArguments {
  RemapOptions remapping;
  ArrayOptions arrays;
};

remap::Remapping remap_by_maps(const RemapOptions& options, const StreamFormat& input,
                               const IoContext& context) {
  const ResultOptions& result = options.result;
  std::vector<Array> maps;
  for (const std::string& name : options.maps) maps.push_back(frames::load_table(name, context));
  remap::Remapping remapping = remap::by_coordinates(
      std::move(maps),
      {options.interpolation, result.border.value_or(Border::constant), result.fill}, input,
      result.type, result.precision);
  const Plane shape = remapping.output.planes.front();
  if (result.shape.value_or(shape) != shape) {
    throw UsageError("--out-shape is {}, and {} makes frames of {}", shape_text(*result.shape),
                     options.maps.front(), shape_text(shape));
  }
  return remapping;
}

remap::Remapping remap_by_weights(const RemapOptions& options, const StreamFormat& input,
                                  const IoContext& context) {
  std::vector<SparseMatrix> matrices;
  for (const std::string& name : options.weights)
    matrices.push_back(frames::load_matrix(name, context));
  const Plane input_shape = input.planes.front();
  const int64_t rows = matrices.front().rows();
  if (!options.result.shape && rows != static_cast<int64_t>(input_shape.samples())) {
    throw UsageError(
        "{}: makes {} values a frame; give their arrangement with --out-shape, as in 1x{}",
        options.weights.front(), rows, rows);
  }
  return remap::by_weights(std::move(matrices), options.result.shape.value_or(input_shape), input,
                           options.result.type, options.result.precision);
}

Plan plan_remapping(const RemapOptions& options, const StreamFormat& input,
                    const IoContext& context) {
  remap::Remapping remapping = options.maps.empty() ? remap_by_weights(options, input, context)
                                                    : remap_by_maps(options, input, context);
  for (const std::string& warning : remapping.warnings) context.notices.warn(warning);
  remapping.output.rate = input.rate;
  return {std::move(remapping.operators),
          {remapping.cpu_seconds_per_frame, remapping.needs_float64},
          remapping.output};
}

ExitStatus run_remap(RemapArguments arguments, Caller& caller) {
  std::vector<std::string>& tables = arguments.remapping.tables();
  // These flags take a list, which swallows IN and OUT if they come next.
  if (arguments.arrays.names.empty() && tables.size() > 2) {
    // The last two might also be a table and IN.
    if (arguments.arrays.job.view.port && tables.back() != kNullName)
      throw UsageError("with --view, put IN and OUT before --map or --weights");
    arguments.arrays.names.assign(tables.end() - 2, tables.end());
    tables.resize(tables.size() - 2);
  } else if (arguments.arrays.names.empty() && tables.size() == 2 &&
             arguments.arrays.job.view.port) {
    arguments.arrays.names = {tables.back()};
    tables.pop_back();
  } else if (arguments.arrays.names.size() == 1 && tables.size() > 1 &&
             !arguments.arrays.job.view.port) {
    // Taking it for OUT could replace a table.
    throw UsageError("{} was taken for a table; put IN and OUT before --map or --weights",
                     tables.back());
  }
  ArrayJob job(caller, arguments.arrays, tables);
  if (tables.size() > 1) job.require_known_axes();
  // The tables' turns start with the first one.
  const int64_t preroll = job.first_frame() % std::ssize(tables);
  return job.run("remap", plan_remapping(arguments.remapping, job.input(), job.io()), preroll);
}

void add_remap_options(CLI::App& command, RemapOptions& options) {
  command
      .add_option("--map", options.maps,
                  "Shape (2, rows, cols): each output's input row, then column")
      ->type_name("COORDS.npy");
  CLI::Option* weights =
      command
          .add_option("--weights", options.weights,
                      "From scipy.sparse.save_npz. Several, or several maps, take turns")
          ->type_name("TABLE.npz");
  using remap::Interpolation;
  add_choice(command, "--interpolation", options.interpolation,
             {{"bilinear", Interpolation::bilinear},
              {"nearest", Interpolation::nearest},
              {"cubic", Interpolation::cubic}},
             "As SciPy's orders 1, 0 and 3");
  add_result_options(command, options.result);
  for (const char* flag : {"--interpolation", "--border", "--fill"}) weights->excludes(flag);
}

}  // namespace

Planner add_remap_step(CLI::App& command) {
  auto options = std::make_shared<RemapOptions>();
  add_remap_options(command, *options);
  add_channels_option(command, options->channels);
  return [options](const Situation& situation) {
    options->tables();
    return plan_remapping(*options, with_channels(situation.input, options->channels),
                          situation.job.io());
  };
}

void add_remap_command(CLI::App& app, Caller& caller) {
  auto arguments = std::make_shared<RemapArguments>();
  CLI::App& command =
      *app.add_subcommand("remap", "Resample each frame by a map or a sparse matrix");
  command.footer(
      "Examples:\n"
      "  headrace remap scan.raw out.npy --shape 500x432 --dtype f64 --map coords.npy\n"
      "  headrace remap scan.h5:/entry/data out.tif --weights table.npz --out-shape 500x256");
  add_remap_options(command, arguments->remapping);
  add_array_options(command, arguments->arrays);
  command.callback([arguments, &caller] { caller.status = run_remap(*arguments, caller); });
}

}  // namespace headrace::cli
