#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <iostream>

#include "base/text.h"

namespace headrace::cli {
namespace {

// In the words of the closing summary.
std::string count_and_rate(const Totals& totals, const StreamFormat& input) {
  const double elapsed = seconds(totals.streaming);
  const auto rate = [&](double amount) { return elapsed > 0 ? amount / elapsed : 0; };
  const auto done = static_cast<double>(totals.frames_done);
  if (input.kind == FrameKind::sample) {
    const double length = done / input.rate.value();
    return fmt::format("{:.1f} s of sound  {:.1f} times real time", length, rate(length));
  }
  if (input.planes.empty())
    return fmt::format("{} steps  {:.1f} steps/s", totals.frames_done, rate(done));
  return fmt::format("{} frames  {:.0f} frames/s", totals.frames_out,
                     rate(static_cast<double>(totals.frames_out)));
}

// A bar with the rate and the time left; without `expected_frames`, a count and the rate.
std::string progress_line(const Totals& totals, const StreamFormat& input,
                          std::optional<int64_t> expected_frames, const graph::Portion& portion,
                          size_t width) {
  const double elapsed = seconds(totals.streaming);
  std::string line = count_and_rate(totals, input);
  const auto since_start = [&](int64_t frames) {
    return static_cast<double>(std::max<int64_t>(frames - portion.frames_before, 0));
  };
  const double length = since_start(expected_frames.value_or(0));
  const double of_run = length > 0 ? std::min(since_start(totals.frames_done) / length, 1.0) : 0;
  // The length may be an estimate, so the bar is never shown full.
  if (const double done = std::min(portion.done_before + portion.own * of_run, 0.99); done > 0) {
    const std::string left = short_clock_text(std::chrono::ceil<std::chrono::seconds>(
        std::chrono::duration<double>(elapsed * (1 - done) / done)));
    line = fmt::format(" {:2.0f}%  {}  {} left", 100 * done, line, left);
    // The bar takes what room the words leave.
    const size_t room = std::min<size_t>(24, width - std::min(width, line.size() + 3));
    const auto filled = static_cast<size_t>(done * static_cast<double>(room));
    if (room > 0) line = fmt::format("[{:<{}}]{}", std::string(filled, '#'), room, line);
  }
  // A line that wraps cannot be redrawn. The end of it says the most.
  return line.substr(line.size() - std::min(line.size(), width - 1));
}

}  // namespace

ProgressBar::ProgressBar(Console& console, const Statistics& statistics, const StreamFormat& input,
                         std::optional<int64_t> expected_frames, const graph::Portion& portion)
    : thread_(
          [&console, &statistics, input, expected_frames, portion](const std::stop_token& stop) {
            std::mutex mutex;
            std::unique_lock lock(mutex);
            std::condition_variable_any timer;
            while (!timer.wait_for(lock, stop, std::chrono::milliseconds(200),
                                   [&] { return stop.stop_requested(); })) {
              console.show_status(progress_line(statistics.totals(), input, expected_frames,
                                                portion, Console::width()));
            }
            console.show_status("");
          }) {}

bool Console::is_terminal() { return isatty(STDERR_FILENO) != 0; }

size_t Console::width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void Console::print(std::string_view line) {
  const std::lock_guard lock(mutex_);
  redraw(std::string(line) + '\n');
}

void Console::show_status(std::string status) {
  const std::lock_guard lock(mutex_);
  status_ = std::move(status);
  redraw("");
}

void Console::redraw(std::string_view above) {
  const std::string erase_line = is_status_shown_ ? "\r\x1b[K" : "";
  std::cerr << erase_line + std::string(above) + status_;
  is_status_shown_ = !status_.empty();
}

}  // namespace headrace::cli
