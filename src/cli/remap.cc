#include "ops/remap/remap.h"

#include "base/error.h"
#include "cli/array_job.h"
#include "io/frames/sparse_file.h"

namespace headrace::cli {
namespace {

struct RemapArguments {
  ArrayOptions arrays;
  std::vector<std::string> maps;
  std::vector<std::string> weights;
  remap::Interpolation interpolation{};
};

remap::Remapping plan_by_maps(const RemapArguments& arguments, const ArrayJob& job) {
  const ArrayOptions& options = arguments.arrays;
  std::vector<Array> maps;
  for (const std::string& name : arguments.maps) maps.push_back(frames::load_table(name, job.io()));
  const remap::Sampling sampling{arguments.interpolation, options.border, options.fill};
  remap::Remapping plan =
      remap::by_coordinates(std::move(maps), sampling, job.input(), options.output_type);
  const Plane shape = plan.output.planes.front();
  if (options.output_shape.value_or(shape) != shape) {
    throw UsageError("--out-shape is {}, and {} makes frames of {}",
                     shape_text(*options.output_shape), arguments.maps.front(), shape_text(shape));
  }
  return plan;
}

remap::Remapping plan_by_weights(const RemapArguments& arguments, const ArrayJob& job) {
  std::vector<SparseMatrix> matrices;
  for (const std::string& name : arguments.weights)
    matrices.push_back(frames::load_sparse_matrix(name));
  const Plane input_shape = job.input().planes.front();
  const int64_t rows = matrices.front().rows();
  if (!arguments.arrays.output_shape && rows != static_cast<int64_t>(input_shape.samples())) {
    throw UsageError(
        "{}: makes {} values a frame; give their arrangement with --out-shape, as in 1x{}",
        arguments.weights.front(), rows, rows);
  }
  return remap::by_weights(std::move(matrices), arguments.arrays.output_shape.value_or(input_shape),
                           job.input(), arguments.arrays.output_type);
}

ExitStatus run_remap(RemapArguments arguments) {
  if (arguments.maps.empty() == arguments.weights.empty())
    throw UsageError("give either --map COORDS.npy or --weights TABLE.npz");
  std::vector<std::string>& tables = arguments.maps.empty() ? arguments.weights : arguments.maps;
  // These flags take a list, which swallows IN and OUT if they come next.
  if (arguments.arrays.names.empty() && tables.size() > 2) {
    arguments.arrays.names.assign(tables.end() - 2, tables.end());
    tables.resize(tables.size() - 2);
  }
  ArrayJob job(arguments.arrays, tables);
  const remap::Remapping plan =
      arguments.maps.empty() ? plan_by_weights(arguments, job) : plan_by_maps(arguments, job);
  for (const std::string& warning : plan.warnings) job.io().notices.warn(warning);
  std::vector<Operator*> operators;
  for (const auto& op : plan.operators) operators.push_back(op.get());
  // The tables' turns start with the first one.
  const int64_t lead_in = job.first_frame() % std::ssize(tables);
  return job.run(std::move(operators), plan.output,
                 {plan.cpu_seconds_per_frame, plan.real == SampleType::f64}, lead_in);
}

}  // namespace

void add_remap_command(CLI::App& app, ExitStatus& status) {
  auto arguments = std::make_shared<RemapArguments>();
  CLI::App& command =
      *app.add_subcommand("remap", "Resample each frame by a map or a sparse matrix");
  command.footer(
      "Examples:\n"
      "  headrace remap scan.raw out.npy --shape 500x432 --dtype f64 --map coords.npy\n"
      "  headrace remap scan.h5:/entry/data out.tif --weights table.npz --out-shape 500x256");
  command
      .add_option("--map", arguments->maps,
                  "Shape (2, rows, cols): each output's input row, then column")
      ->type_name("COORDS.npy");
  CLI::Option* weights =
      command
          .add_option("--weights", arguments->weights,
                      "From scipy.sparse.save_npz. Several, or several maps, take turns")
          ->type_name("TABLE.npz");
  using remap::Interpolation;
  add_choice(command, "--interpolation", arguments->interpolation,
             {{"bilinear", Interpolation::bilinear},
              {"nearest", Interpolation::nearest},
              {"cubic", Interpolation::cubic}},
             "As SciPy's orders 1, 0 and 3 (in each list, the first is the default)");
  add_array_options(command, arguments->arrays);
  for (const char* flag : {"--interpolation", "--border", "--fill"}) weights->excludes(flag);
  command.callback([arguments, &status] { status = run_remap(*arguments); });
}

}  // namespace headrace::cli
