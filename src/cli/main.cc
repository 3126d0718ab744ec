#include <fcntl.h>

#include <iostream>

#include "base/error.h"
#include "base/passwords.h"
#include "base/text.h"
#include "cli/commands.h"

namespace headrace::cli {
namespace {

using graph::ExitStatus;
using enum ExitStatus;

ExitStatus report(std::string_view text, ExitStatus status) {
  // What fails after an interruption mostly fails because of it, but a disk may be full as well.
  std::cerr << "headrace: " << (was_interrupted() ? interruption_text() + "; after that, " : "")
            << without_passwords(std::string(text)) << '\n';
  return status;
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

ExitStatus run_and_report(int count, char** words) {
  try {
    Terminal terminal;
    terminal.typed.assign(words, words + count);
    return run_command({words + 1, words + count}, terminal);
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
