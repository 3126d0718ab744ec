#pragma once

#include <sys/types.h>

#include <thread>
#include <vector>

#include "base/notices.h"
#include "engine/channel.h"

namespace headrace {

// Runs a user's shell command again and again, aside, each time with a text on its standard input.
// That text reaches no shell. What the command prints goes to standard error.
class CommandQueue {
 public:
  // `name` is for warnings.
  CommandQueue(std::string command, std::string name, Notices& notices);
  // Waits for all to end.
  ~CommandQueue() { inputs_.close(); }

  // Any thread may call it. Runs start in order, each once the one before has had a moment to end.
  void run(std::string input) { inputs_.push(std::move(input)); }

 private:
  void work();
  void start(const std::string& input);
  void reap();

  std::string command_;
  std::string name_;
  Notices& notices_;
  Channel<std::string> inputs_;
  std::vector<pid_t> running_;
  std::jthread thread_{[this] { work(); }};
};

}  // namespace headrace
