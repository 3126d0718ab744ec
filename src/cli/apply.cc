#include "base/error.h"
#include "cli/array_job.h"
#include "filters/apply/user_kernel.h"
#include "io/frames/table_input.h"
#include "io/text_input.h"

namespace headrace::cli {
namespace {

struct ApplyOptions {
  std::optional<std::string> expression;
  std::string kernel_file;
  std::vector<std::string> tables;
  std::vector<std::string> parameters;
  std::optional<int> history;
  ResultOptions result;
  int channels = 1;
};

struct ApplyArguments {
  ApplyOptions program;
  ArrayOptions arrays;
};

apply::Parameter parse_parameter(const std::string& setting) {
  const auto [name, value] = split_setting("--param", setting, "NAME=VALUE, as in gain=0.1");
  const std::string word = lower_case(value);
  if (word == "true" || word == "false") return {name, word == "true" ? 1.0 : 0.0};
  return {name, parse_real("--param " + name, value)};
}

// A program whose text and tables are yet to be read.
class Draft {
 public:
  explicit Draft(const ApplyOptions& options)
      : program_{.origin = options.expression ? "--expr" : options.kernel_file,
                 .text = options.expression.value_or(""),
                 .is_expression = options.expression.has_value(),
                 .history = options.history,
                 .border = options.result.border,
                 .fill = options.result.fill,
                 .output_shape = options.result.shape,
                 .output_type = options.result.type,
                 .precision = options.result.precision} {
    if (options.expression.has_value() == !options.kernel_file.empty())
      throw UsageError("give either --expr TEXT or --kernel FILE");
    for (const std::string& setting : options.parameters)
      program_.parameters.push_back(parse_parameter(setting));
    for (const std::string& setting : options.tables) {
      const auto [name, file] = split_setting("--table", setting, "NAME=FILE, as in dark=dark.npy");
      program_.tables.push_back({name});
      files_.push_back(file);
    }
    files_.push_back(options.kernel_file);
  }

  const std::vector<std::string>& files() const { return files_; }

  std::unique_ptr<apply::UserKernel> translate(const StreamFormat& input,
                                               std::optional<int64_t> frames,
                                               const IoContext& context) const {
    apply::Program program = program_;
    program.frames = frames;
    if (!program.is_expression)
      program.text = load_text(files_.back(), apply::kMaxTextBytes, context);
    for (size_t i = 0; i < program.tables.size(); ++i)
      program.tables[i].array = frames::load_table(files_[i], context, input.channels > 1);
    apply::Translation translation = apply::translate(program, input);
    for (const std::string& warning : translation.warnings) context.notices.warn(warning);
    return std::make_unique<apply::UserKernel>(std::move(translation), input);
  }

 private:
  apply::Program program_;
  std::vector<std::string> files_;
};

Plan plan_kernel(std::unique_ptr<apply::UserKernel> kernel) {
  const apply::Translation& translation = kernel->translation();
  Plan plan{.workload = {kernel->cpu_seconds_per_frame(), translation.needs_float64, true},
            .output = translation.output};
  plan.operators.push_back(std::move(kernel));
  return plan;
}

ExitStatus run_apply(const ApplyArguments& arguments, Caller& caller) {
  const Draft draft(arguments.program);
  ArrayJob job(caller, arguments.arrays, draft.files());
  std::unique_ptr<apply::UserKernel> kernel =
      draft.translate(job.input(), job.frame_count(), job.io());
  if (kernel->translation().tells_frames_apart) job.require_known_axes();
  const int64_t preroll = std::min(kernel->preroll(), job.first_frame());
  kernel->start_at(job.first_frame() - preroll);
  return job.run("apply", plan_kernel(std::move(kernel)), preroll);
}

void add_apply_options(CLI::App& command, ApplyOptions& options) {
  command.add_option("--expr", options.expression, "The value of each output pixel")
      ->type_name("TEXT");
  command
      .add_option("--kernel", options.kernel_file, "A file with `real pixel(int x, int y) { ... }`")
      ->type_name("FILE");
  command.add_option("--table", options.tables, "An NPY, TIFF or HDF5 array; may be repeated")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  command.add_option("--param", options.parameters, "A number; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  add_count(command, "--history", options.history, 0, apply::kMaxHistory,
            "How far past() looks back, if the text does not show it");
  add_result_options(command, options.result);
  CLI::Option& border = *command.get_option("--border");
  border.description(border.get_description() + ", but wrap is periodic");
}

}  // namespace

Planner add_apply_step(CLI::App& command) {
  auto options = std::make_shared<ApplyOptions>();
  add_apply_options(command, *options);
  add_channels_option(command, options->channels);
  return [options](const Situation& situation) {
    const StreamFormat input = with_channels(situation.input, options->channels);
    return plan_kernel(Draft(*options).translate(input, std::nullopt, situation.job.io()));
  };
}

void add_apply_command(CLI::App& app, Caller& caller) {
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
  add_apply_options(command, arguments->program);
  add_array_options(command, arguments->arrays);
  command.callback([arguments, &caller] { caller.status = run_apply(*arguments, caller); });
}

}  // namespace headrace::cli
