#include "cli/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>

#include "base/clock_text.h"

namespace headrace::cli {
namespace {

// A bar with the rate and the time left; without `expected_frames`, a count and the rate.
std::string progress_line(const Totals& totals, std::optional<int64_t> expected_frames,
                          size_t width) {
  const double elapsed = seconds(totals.streaming);
  const double rate = elapsed > 0 ? static_cast<double>(totals.frames_out) / elapsed : 0;
  std::string line = fmt::format("{} frames  {:.0f} frames/s", totals.frames_out, rate);
  if (expected_frames > 0 && totals.frames_done > 0) {
    // The length may be an estimate, so the bar is never shown full.
    const double done = std::min(
        static_cast<double>(totals.frames_done) / static_cast<double>(*expected_frames), 0.99);
    const std::string left = clock_text(std::chrono::ceil<std::chrono::seconds>(
        std::chrono::duration<double>(elapsed * (1 - done) / done)));
    constexpr size_t kBarWidth = 24;
    line = fmt::format("[{:<{}}] {:2.0f}%  {}  {} left",
                       std::string(static_cast<size_t>(done * kBarWidth), '#'), kBarWidth,
                       100 * done, line, left.substr(0, left.find('.')));
  }
  // A line that wraps cannot be redrawn. The end of it says the most.
  return line.substr(line.size() - std::min(line.size(), width - 1));
}

}  // namespace

ProgressBar::ProgressBar(Console& console, const Statistics& statistics,
                         std::optional<int64_t> expected_frames)
    : thread_([&console, &statistics, expected_frames](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any timer;
        while (!timer.wait_for(lock, stop, std::chrono::milliseconds(200),
                               [&] { return stop.stop_requested(); })) {
          console.show_status(
              progress_line(statistics.totals(), expected_frames, Console::width()));
        }
        console.show_status("");
      }) {}

}  // namespace headrace::cli
