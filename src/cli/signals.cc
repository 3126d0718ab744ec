#include "cli/signals.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <semaphore.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "io/output_file.h"

namespace headrace::cli {
namespace {

StopFlag stop_flag = false;
std::atomic<int> received = 0;
std::atomic first_received = std::chrono::steady_clock::time_point::max();
std::atomic<bool> is_repeated = false;
sem_t first_signal;

void on_signal(int number) {
  // `timeout` signals a program and then its group, and that is one request.
  const auto now = std::chrono::steady_clock::now();
  if (received.exchange(number) == 0) {
    first_received = now;
    sem_post(&first_signal);
  } else if (now - first_received.load() > std::chrono::milliseconds(200)) {
    is_repeated = true;
  }
  stop_flag = true;
}

void handle(int number, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  sigaction(number, &action, nullptr);
}

// Returns, with the reason, only if the outputs are not to be waited for.
std::string wait_for_impatience() {
  constexpr std::chrono::milliseconds kStep(50);
  constexpr std::chrono::seconds kLongestStall(3);
  for (std::chrono::milliseconds stall{}; !is_repeated;) {
    if (const auto pipe = OutputFile::find_full_pipe(kStep)) {
      if ((stall += kStep) >= kLongestStall) return fmt::format("{} is not being read", *pipe);
    } else {
      stall = {};
      std::this_thread::sleep_for(kStep);
    }
  }
  return "then a second time";
}

// A thread of its own, because the others may be in a kernel or a write that never returns.
void watch_the_stop() {
  while (sem_wait(&first_signal) != 0) {
  }
  const std::string reason = wait_for_impatience();
  give_up(fmt::format("{}, and {}", interruption_text(), reason), true);
  end_if_interrupted();
}

}  // namespace

StopFlag& stop_on_signals() {
  static std::once_flag watched;
  std::call_once(watched, [] {
    sem_init(&first_signal, 0, 0);
    std::thread(watch_the_stop).detach();
  });
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    sigaction(number, nullptr, &inherited);
    // nohup asks for a hang-up to be ignored.
    if (number != SIGHUP || inherited.sa_handler != SIG_IGN) handle(number, on_signal);
  }
  for (const int number : {SIGPIPE, SIGXFSZ}) handle(number, SIG_IGN);
  return stop_flag;
}

bool was_interrupted() { return received != 0; }

std::string interruption_text() {
  return fmt::format("interrupted by {}", received == SIGINT    ? "SIGINT"
                                          : received == SIGTERM ? "SIGTERM"
                                                                : "SIGHUP");
}

void end_if_interrupted() {
  const int number = received;
  if (number == 0) return;
  handle(number, SIG_DFL);
  static_cast<void>(raise(number));
  // A container's first process is not ended by its own signals.
  _exit(128 + number);
}

void give_up(std::string_view cause, bool keeps_work) {
  const std::vector<std::string> kept = OutputFile::abandon_all(keeps_work);
  const std::string line = kept.empty()
                               ? fmt::format("headrace: {}; no unfinished file is kept\n", cause)
                               : fmt::format("headrace: {}; what was done is kept as {}\n", cause,
                                             fmt::join(kept, ", "));
  // Messages may go to the very pipe that is full.
  pollfd request{.fd = STDERR_FILENO, .events = POLLOUT};
  if (poll(&request, 1, 0) > 0) std::ignore = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace headrace::cli
