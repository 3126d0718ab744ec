#pragma once

// --start and --end.

#include <CLI/CLI.hpp>
#include <optional>
#include <variant>

#include "engine/counted_excerpt.h"
#include "engine/format.h"

namespace headrace::cli {

constexpr int64_t kLatestFrame = int64_t{1} << 48;

// For the jobs that count frames. Each bound is a frame's number, or a time.
struct FrameBounds {
  using Bound = std::variant<int64_t, Time>;

  Bound start;
  std::optional<Bound> end;

  // Throws UsageError for a time without a rate, or if no frame lies between them.
  FrameRange at(Rational rate) const;
};

void add_range_options(CLI::App& command, TimeRange& range);
void add_range_options(CLI::App& command, FrameBounds& bounds);

// Each bound goes to the nearest sample. Throws UsageError if none lies between them.
FrameRange samples_in(const TimeRange& range, Rational rate);

}  // namespace headrace::cli
