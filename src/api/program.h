#pragma once

#include <mutex>

#include "api/boundary.h"
#include "graph/runner.h"

namespace headrace::v2 {

// A program as a job's caller: it takes over no signals, and nothing is printed.
class Program final : public graph::Caller {
 public:
  explicit Program(const std::stop_token& token = {})
      : token_(token), on_stop_(token, [this] { stop_ = true; }) {}

  StopFlag& stop() override { return stop_; }
  std::optional<std::string> interruption() const override {
    return token_.stop_requested() ? std::optional<std::string>("stopped") : std::nullopt;
  }
  void tell(const std::string& line) override {
    constexpr std::string_view kLabel = "warning: ";
    const std::lock_guard lock(mutex_);
    warnings_.push_back(line.substr(line.starts_with(kLabel) ? kLabel.size() : 0));
  }
  std::string* findings() override { return &findings_; }

  std::string take_findings() { return std::exchange(findings_, {}); }
  std::vector<std::string> take_warnings() {
    const std::lock_guard lock(mutex_);
    return std::exchange(warnings_, {});
  }

  // Runs a whole job. What fails after a stop mostly fails because of it, and is a warning.
  Outcome run(const graph::Request& request) {
    graph::ExitStatus status = graph::kDone;
    try {
      status = guarded([&] { return graph::run(request, *this); });
    } catch (const Error& error) {
      if (!token_.stop_requested()) throw;
      tell(fmt::format("stopped; after that, {}", error.what()));
    }
    return {take_findings(), take_warnings(), status == graph::kDamagedInput,
            token_.stop_requested()};
  }

 private:
  StopFlag stop_ = false;
  std::stop_token token_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::string findings_;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
};

}  // namespace headrace::v2
