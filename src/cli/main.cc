#include <fcntl.h>

#include <iostream>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/signals.h"

namespace headrace::cli {
namespace {

ExitStatus report(std::string_view text, ExitStatus status) {
  // What fails after an interruption mostly fails because of it, but a disk may be full as well.
  std::cerr << "headrace: " << (was_interrupted() ? interruption_text() + "; after that, " : "")
            << text << '\n';
  return status;
}

// Of the exception in hand.
std::string failure_text() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::system_error& error) {
    // All that std::thread says.
    if (error.code() != std::errc::resource_unavailable_try_again) return error.what();
    return "cannot start a thread: out of memory, or at the limit of processes";
  } catch (const std::exception& error) {
    return error.what();
  }
}

// A library's own thread has nobody to catch what it throws, as when oneTBB cannot start another.
[[noreturn]] void on_uncaught_failure() {
  if (!std::current_exception()) std::abort();
  give_up(failure_text());
  _exit(kFailed);
}

// Otherwise a file would get a closed stream's number, and with it that stream's text.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // The wrong way round, so that using it still fails.
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

ExitStatus run_command(int count, char** words) {
  CLI::App app("Runs streams of frames through kernels on CUDA, OpenCL or the CPU.", "headrace");
  app.set_version_flag("--version", "headrace " HEADRACE_VERSION);
  app.require_subcommand(0, 1);
  ExitStatus status = kDone;
  add_deinterlace_command(app, status);
  add_inspect_command(app, status);
  add_remap_command(app, status);
  add_apply_command(app, status);
  add_beam_command(app, status);
  add_motion_command(app, status);
  add_smoke_command(app, status);
  add_bench_command(app, status);
  add_devices_command(app);
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kDone;
  } catch (const CLI::ParseError& error) {
    std::string command = "headrace";
    for (auto chosen = app.get_subcommands(); !chosen.empty();
         chosen = chosen.front()->get_subcommands())
      command += " " + chosen.front()->get_name();
    return report(fmt::format("{}; see `{} --help`", error.what(), command), kWrongUsage);
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kWrongUsage;
  }
  return status;
}

ExitStatus run_and_report(int count, char** words) {
  try {
    return run_command(count, words);
  } catch (const UsageError& error) {
    return report(error.what(), kWrongUsage);
  } catch (const std::exception&) {
    return report(failure_text(), kFailed);
  }
}

}  // namespace
}  // namespace headrace::cli

int main(int count, char** words) {
  headrace::cli::occupy_closed_streams();
  std::set_terminate(headrace::cli::on_uncaught_failure);
  const int status = headrace::cli::run_and_report(count, words);
  headrace::cli::end_if_interrupted();
  return status;
}
