#pragma once

#include <optional>
#include <string>
#include <thread>

#include "cli/console.h"
#include "engine/statistics.h"

namespace headrace::cli {

// Keeps the console's status line up to date for as long as it exists.
class ProgressBar {
 public:
  ProgressBar(Console& console, const Statistics& statistics, const StreamFormat& input,
              std::optional<int64_t> expected_frames);

 private:
  std::jthread thread_;
};

}  // namespace headrace::cli
