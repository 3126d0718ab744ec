#pragma once

#include "cli/console.h"
#include "cli/signals.h"
#include "view/viewer.h"

namespace headrace::cli {

// The command's user: signals stop the job, and messages go to standard error.
class Terminal final : public graph::Caller {
 public:
  StopFlag& stop() override { return stop_on_signals(); }
  std::optional<std::string> interruption() const override {
    return was_interrupted() ? std::optional(interruption_text()) : std::nullopt;
  }
  void tell(const std::string& line) override { console.print(line); }
  std::shared_ptr<void> follow(const Statistics& statistics, const StreamFormat& input,
                               std::optional<int64_t> frames,
                               const graph::Portion& portion) override {
    if (!Console::is_terminal()) return nullptr;
    return std::make_shared<ProgressBar>(console, statistics, input, frames, portion);
  }
  std::vector<std::string> words() const override { return typed; }
  bool wants_page() const override { return viewing.port.has_value(); }
  std::unique_ptr<graph::Viewer> open_viewer(const Statistics& statistics,
                                             Notices& notices) override {
    return view::open_viewer(viewing, *this, statistics, notices);
  }

  std::vector<std::string> typed;
  Console console;
  view::Options viewing;
  graph::ExitStatus status = graph::kDone;
};

}  // namespace headrace::cli
