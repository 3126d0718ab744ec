#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "engine/statistics.h"
#include "graph/caller.h"

namespace headrace::cli {

// Standard error, shared by messages and a status line that stays below them. Thread-safe.
class Console {
 public:
  static bool is_terminal();
  static size_t width();

  void print(std::string_view line);
  // Replaces the status line; an empty one removes it.
  void show_status(std::string status);

 private:
  void redraw(std::string_view above);

  std::mutex mutex_;
  std::string status_;
  bool is_status_shown_ = false;
};

// Keeps the console's status line up to date for as long as it exists.
class ProgressBar {
 public:
  ProgressBar(Console& console, const Statistics& statistics, const StreamFormat& input,
              std::optional<int64_t> expected_frames, const graph::Portion& portion);

 private:
  std::jthread thread_;
};

}  // namespace headrace::cli
