#pragma once

#include "cli/console.h"
#include "cli/job_names.h"
#include "cli/progress.h"
#include "cli/signals.h"

namespace headrace::cli {

// The command's user: signals stop the job, and messages go to standard error.
class Terminal final : public Caller {
 public:
  StopFlag& stop() override { return stop_on_signals(); }
  std::optional<std::string> interruption() const override {
    return was_interrupted() ? std::optional(interruption_text()) : std::nullopt;
  }
  void tell(const std::string& line) override { console_.print(line); }
  std::shared_ptr<void> follow(const Statistics& statistics, const StreamFormat& input,
                               std::optional<int64_t> frames) override {
    if (!Console::is_terminal()) return nullptr;
    return std::make_shared<ProgressBar>(console_, statistics, input, frames);
  }
  std::unique_ptr<view::Server> serve(const view::Options& options,
                                      view::Session& session) override {
    return view::serve(options, session);
  }

 private:
  Console console_;
};

}  // namespace headrace::cli
