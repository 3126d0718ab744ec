#include "cli/command_line.h"

#include <iostream>

#include "base/number_text.h"
#include "cli/commands.h"

namespace headrace::cli {
namespace {

// A word that is not known makes those after it seem wrong, so it alone is named.
[[noreturn]] void refuse(const CLI::App& app, const CLI::ParseError& error) {
  std::string name = "headrace";
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    name += " " + command->get_name();
  }
  std::string cause = error.what();
  std::vector<std::string> unknown = app.remaining(true);
  std::erase(unknown, "--");
  if (!unknown.empty()) {
    const std::string& word = unknown.front();
    const bool wants_command = !command->get_subcommands({}).empty();
    cause = word.size() > 1 && word.starts_with('-') ? "there is no option " + word
            : wants_command                          ? "there is no command '" + word + "'"
                                                     : "'" + word + "' is a name too many";
  } else if (const size_t at = lower_case(cause).find(": at most 1 required");
             at != std::string::npos) {
    cause = cause.substr(0, at) + " is given twice";
  }
  throw UsageError("{}; see `{} --help`", cause, name);
}

}  // namespace

void add_job_commands(CLI::App& app, Caller& caller) {
  add_deinterlace_command(app, caller);
  add_inspect_command(app, caller);
  add_remap_command(app, caller);
  add_apply_command(app, caller);
  add_beam_command(app, caller);
  add_motion_command(app, caller);
  add_smoke_command(app, caller);
}

ExitStatus run_command(int count, char** words, Caller& caller) {
  CLI::App app("Runs streams of frames through kernels on CUDA, OpenCL or the CPU.", "headrace");
  app.set_version_flag("--version", "headrace " HEADRACE_VERSION);
  app.require_subcommand(0, 1);
  set_help_layout(app);
  add_job_commands(app, caller);
  add_bench_command(app, caller);
  add_devices_command(app);
  add_shell_commands(app);
  app.footer(
      "Examples:\n"
      "  headrace deinterlace tape.avi tape.mkv\n"
      "  headrace motion --help");
  const std::vector<std::string> typed(words + 1, words + count);
  // The completion scripts send words that are no command yet, so they are not parsed.
  if (typed.size() > 1 && typed.front() == "__complete") {
    print_completions(app, std::span(typed).subspan(1));
    return kDone;
  }
  try {
    std::vector<std::string> arguments = with_view_ports(typed);
    if (!arguments.empty() && arguments.front() == "help") {
      arguments.erase(arguments.begin());
      arguments.emplace_back("--help");
    }
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kDone;
  } catch (const CLI::ParseError& error) {
    refuse(app, error);
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kWrongUsage;
  }
  return caller.status;
}

}  // namespace headrace::cli
