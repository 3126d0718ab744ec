#include "io/command_queue.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/descriptor.h"
#include "base/error.h"

namespace headrace {

CommandQueue::CommandQueue(std::string command, std::string name, Notices& notices,
                           const StopFlag& stop)
    : command_(std::move(command)), name_(std::move(name)), notices_(notices), stop_(stop) {}

bool CommandQueue::is_out_of_time() {
  const auto now = std::chrono::steady_clock::now();
  if (!deadline_ && is_closed_ && stop_) deadline_ = now + std::chrono::seconds(5);
  return deadline_ && now > *deadline_;
}

void CommandQueue::work() {
  // One that hangs, as an upload may, must not hold up the next alarm.
  constexpr std::chrono::seconds kHeadStart(1);
  constexpr size_t kMaxRunning = 64;
  const auto reap_while = [this](const auto& must_wait) {
    for (reap(); must_wait() && !is_out_of_time(); reap())
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
  };
  size_t left_out = 0;
  while (true) {
    while (!running_.empty() && !inputs_.is_ready(std::chrono::milliseconds(200))) reap();
    const std::optional<std::string> input = inputs_.pop();
    if (!input) break;
    if (running_.size() == kMaxRunning)
      notices_.warn(fmt::format("{}: {} of its runs have not ended, so the next must wait", name_,
                                kMaxRunning));
    reap_while([&] { return running_.size() == kMaxRunning; });
    if (is_out_of_time()) {
      ++left_out;
      continue;
    }
    const bool is_alone = running_.empty();
    start(*input);
    const auto end = std::chrono::steady_clock::now() + kHeadStart;
    reap_while(
        [&] { return is_alone && !running_.empty() && std::chrono::steady_clock::now() < end; });
  }
  reap_while([this] { return !running_.empty(); });
  if (running_.size() + left_out == 0) return;
  notices_.warn(fmt::format("{}: {} of its runs go on unwatched, and {} were not started", name_,
                            running_.size(), left_out));
}

void CommandQueue::start(const std::string& input) {
  // Unlike a pipe, a file need not be read.
  Descriptor file;
  file.reset(memfd_create("input", MFD_CLOEXEC));
  int code = pwrite(file.get(), input.data(), input.size(), 0) == std::ssize(input) ? 0 : errno;

  posix_spawn_file_actions_t streams{};
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, file.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  sigset_t ignored_here{};
  sigemptyset(&ignored_here);
  for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&ignored_here, number);
  posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  // In a group of its own, Ctrl-C does not cut it short.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  std::array<std::string, 3> words{"sh", "-c", command_};
  const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  pid_t process = 0;
  if (code == 0)
    code = posix_spawn(&process, "/bin/sh", &streams, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  posix_spawnattr_destroy(&attributes);
  if (code == 0) return running_.push_back(process);
  notices_.warn(fmt::format("{}: cannot be started: {}", name_, system_message(code)));
}

void CommandQueue::reap() {
  std::erase_if(running_, [this](pid_t process) {
    int status = 0;
    if (waitpid(process, &status, WNOHANG) == 0) return false;
    if (WIFSIGNALED(status))
      notices_.warn(fmt::format("{}: was ended by signal {}", name_, WTERMSIG(status)));
    if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
      notices_.warn(fmt::format("{}: ended with status {}", name_, WEXITSTATUS(status)));
    return true;
  });
}

}  // namespace headrace
