#pragma once

// A run's statistics as text, as JSON and as a trace. docs/performance.md describes the files.

#include <map>
#include <string>

#include "backend/device.h"
#include "engine/statistics.h"

namespace headrace {

// Which stage limits the run, and what would help.
std::string limit_in_words(const Totals& totals, const DeviceInfo& device, bool is_shown = false);

// A line for each stage.
std::string stage_table(const Totals& totals);

// What a job adds to its statistics, by key.
using Figures = std::map<std::string, double>;

std::string statistics_json(const Totals& totals, const DeviceInfo& device, Time whole_run,
                            const Figures& figures, bool is_shown);

// In the Trace Event format, which Perfetto opens.
std::string trace_json(const std::vector<Span>& spans);

}  // namespace headrace
