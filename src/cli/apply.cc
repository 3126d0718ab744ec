#include "base/error.h"
#include "cli/array_job.h"
#include "io/byte_input.h"
#include "ops/apply/user_kernel.h"

namespace headrace::cli {
namespace {

struct ApplyArguments {
  ArrayOptions arrays;
  std::optional<std::string> expression;
  std::string kernel_file;
  std::vector<std::string> tables;
  std::vector<std::string> parameters;
  std::optional<int> history;
};

std::string read_kernel(const std::string& path, const IoContext& context) {
  // A byte more than the limit, so that the translator sees a text that is too long.
  return ByteInput(path, context.stop).read_text(apply::kMostTextBytes + 1);
}

apply::Parameter parse_parameter(const std::string& setting) {
  const auto [name, value] = split_setting("--param", setting, "NAME=VALUE, as in gain=0.1");
  const std::string word = CLI::detail::to_lower(value);
  if (word == "true" || word == "false") return {name, word == "true" ? 1.0 : 0.0};
  return {name, parse_real("--param " + name, value)};
}

ExitStatus run_apply(const ApplyArguments& arguments) {
  if (arguments.expression.has_value() == !arguments.kernel_file.empty())
    throw UsageError("give either --expr TEXT or --kernel FILE");
  const ArrayOptions& options = arguments.arrays;
  apply::Program program{.origin = arguments.expression ? "--expr" : arguments.kernel_file,
                         .is_expression = arguments.expression.has_value(),
                         .history = arguments.history,
                         .border = options.border,
                         .fill = options.fill,
                         .output_shape = options.output_shape,
                         .output_type = options.output_type};
  for (const std::string& setting : arguments.parameters)
    program.parameters.push_back(parse_parameter(setting));
  std::vector<std::string> files;
  for (const std::string& setting : arguments.tables) {
    const auto [name, file] = split_setting("--table", setting, "NAME=FILE, as in dark=dark.npy");
    program.tables.push_back({name});
    files.push_back(file);
  }
  files.push_back(arguments.kernel_file);

  ArrayJob job(options, files);
  program.text =
      arguments.expression ? *arguments.expression : read_kernel(arguments.kernel_file, job.io());
  for (size_t i = 0; i < program.tables.size(); ++i)
    program.tables[i].array = frames::load_table(files[i], job.io());
  apply::Translation translation = apply::translate(program, job.input());
  program.tables.clear();
  for (const std::string& warning : translation.warnings) job.io().notices.warn(warning);
  const StreamFormat output = translation.output;
  const bool needs_float64 = translation.real == SampleType::f64;
  apply::UserKernel kernel(std::move(translation), job.input());
  const int64_t lead_in = std::min(kernel.lead_in(), job.first_frame());
  kernel.start_at(job.first_frame() - lead_in);
  return job.run({&kernel}, output, {kernel.cpu_seconds_per_frame(), needs_float64, true}, lead_in);
}

}  // namespace

void add_apply_command(CLI::App& app, ExitStatus& status) {
  auto arguments = std::make_shared<ApplyArguments>();
  CLI::App& command =
      *app.add_subcommand("apply", "Run your own expression or kernel on each frame");
  command.footer(
      "In the text, x is the column and y the row; in(x,y) is the input, past(k,x,y) the input k\n"
      "frames ago, and frame the index. The operators and the mathematical functions are C's.\n\n"
      "Examples:\n"
      "  headrace apply scan.npy out.npy --expr '(in(x,y) - dark(x,y)) * gain' \\\n"
      "      --table dark=dark.npy --param gain=0.1\n"
      "  headrace apply scan.tif out.mp4 --kernel temporal_median.kernel");
  command.add_option("--expr", arguments->expression, "The value of each output pixel")
      ->type_name("TEXT");
  command
      .add_option("--kernel", arguments->kernel_file,
                  "A file with `real pixel(int x, int y) { ... }`")
      ->type_name("FILE");
  command.add_option("--table", arguments->tables, "An NPY, TIFF or HDF5 array; may be repeated")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  command.add_option("--param", arguments->parameters, "A number; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command
      .add_option("--history", arguments->history,
                  "How far past() looks back, if the text does not show it")
      ->type_name("N")
      ->check(CLI::Range(0, apply::kMostHistory).description(""));
  add_array_options(command, arguments->arrays);
  command.callback([arguments, &status] { status = run_apply(*arguments); });
}

}  // namespace headrace::cli
