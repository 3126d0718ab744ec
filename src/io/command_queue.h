#pragma once

#include <sys/types.h>

#include <thread>
#include <vector>

#include "base/notices.h"
#include "engine/channel.h"
#include "engine/source.h"

namespace headrace {

// Runs a user's shell command again and again, aside, each time with a text on its standard input.
// That text reaches no shell. What the command prints goes to standard error.
class CommandQueue {
 public:
  // `name` is for warnings.
  CommandQueue(std::string command, std::string name, Notices& notices, const StopFlag& stop);
  // Waits for all to end; after a stop, only for a few seconds.
  ~CommandQueue() {
    is_closed_ = true;
    inputs_.close();
  }

  // Any thread may call it. Runs start in order, each once the one before has had a moment to end.
  void run(std::string input) { inputs_.push(std::move(input)); }

 private:
  void work();
  bool is_out_of_time();
  void start(const std::string& input);
  void reap();

  std::string command_;
  std::string name_;
  Notices& notices_;
  const StopFlag& stop_;
  std::atomic<bool> is_closed_ = false;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  Channel<std::string> inputs_;
  std::vector<pid_t> running_;
  std::jthread thread_{[this] { work(); }};
};

}  // namespace headrace
