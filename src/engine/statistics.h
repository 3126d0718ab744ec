#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "engine/format.h"

namespace headrace {

using Clock = std::chrono::steady_clock;

enum class Stage { read, upload, compute, download, write };
inline constexpr std::array kStages{Stage::read, Stage::upload, Stage::compute, Stage::download,
                                    Stage::write};

std::string_view stage_name(Stage stage);

// One piece of work on one batch.
struct Span {
  Stage stage = Stage::read;
  int lane = 0;  // which of the stage's threads did it
  Clock::time_point start;
  Time duration{};
  uint64_t bytes = 0;
  // For how much of the duration the stage could start nothing else. A stage with four threads
  // that all overlap is kept busy for a quarter of each span.
  Time busy{};
};

struct StageTotals {
  Time busy{};
  uint64_t bytes = 0;
};

struct Totals {
  std::array<StageTotals, kStages.size()> stages;
  int64_t frames_in = 0;
  int64_t frames_out = 0;
  // Input frames whose results have been written; reading runs ahead of it by the pools' size.
  int64_t frames_done = 0;
  // From the first read to the latest write, so without the time to start the device.
  Time streaming{};

  const StageTotals& operator[](Stage stage) const { return stages[static_cast<size_t>(stage)]; }
  // The share of the streaming time for which the stage was busy, from 0 to 1.
  double load(Stage stage) const;
  Stage busiest() const;
};

// Where a run's time goes. Thread-safe, so it can be read while the run goes on.
class Statistics {
 public:
  // Keeps the first `max_spans` spans for a trace.
  explicit Statistics(size_t max_spans = 0) : max_spans_(max_spans) {}

  // `frames` is how many the span read or wrote.
  void add(const Span& span, int64_t frames = 0);

  void set_frames_done(int64_t frames);

  bool is_tracing() const { return max_spans_ > 0; }
  Totals totals() const;
  std::vector<Span> spans() const;

 private:
  const size_t max_spans_;
  mutable std::mutex mutex_;
  Totals totals_;
  Clock::time_point first_read_ = Clock::time_point::max();
  Clock::time_point last_activity_ = Clock::time_point::min();
  std::vector<Span> spans_;
};

}  // namespace headrace
