#include "io/run_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "backend/registry.h"
#include "base/text.h"

namespace headrace {
namespace {

constexpr int kStatisticsVersion = 1;
constexpr int kTraceVersion = 1;

std::string_view meaning(Stage stage, const DeviceInfo& device, bool is_shown) {
  switch (stage) {
    case Stage::read:
      return "Reading and decoding the input limits the run; a faster device would not help";
    case Stage::upload:
      return "Copying to the device limits the run; it goes at the speed of the bus";
    case Stage::download:
      return "Copying from the device limits the run; it goes at the speed of the bus";
    case Stage::write:
      if (is_shown) return "The screen sets the pace";
      return "Encoding and writing the output limits the run; a faster codec or disk would help";
    case Stage::compute: break;
  }
  return device.is_gpu ? "Computing limits the run; a faster GPU would help"
                       : "Computing limits the run; more cores or a GPU would help";
}

}  // namespace

std::string limit_in_words(const Totals& totals, const DeviceInfo& device, bool is_shown) {
  const Stage stage = totals.busiest();
  const double percent = 100 * totals.load(stage);
  if (percent < 50) {
    return fmt::format(
        "No one stage limits the run: the busiest, {}, worked {:.0f}% of the time. The run is too "
        "short, or the cores too few, for the stages to overlap.",
        stage_name(stage), percent);
  }
  return fmt::format("{} (busy {:.0f}% of the time).", meaning(stage, device, is_shown), percent);
}

std::string stage_table(const Totals& totals) {
  std::string table = fmt::format("{:<9}{:>9}{:>7}{:>12}\n", "stage", "busy s", "load", "MB moved");
  for (const Stage stage : kStages) {
    table += fmt::format("{:<9}{:>9.3f}{:>6.0f}%{:>12.1f}\n", stage_name(stage),
                         seconds(totals[stage].busy), 100 * totals.load(stage),
                         static_cast<double>(totals[stage].bytes) / 1e6);
  }
  return table;
}

std::string statistics_json(const Totals& totals, const DeviceInfo& device, Time whole_run,
                            const Figures& figures, bool is_shown) {
  nlohmann::ordered_json stages;
  for (const Stage stage : kStages) {
    stages[std::string(stage_name(stage))] = {{"busy_s", seconds(totals[stage].busy)},
                                              {"load", totals.load(stage)},
                                              {"bytes", totals[stage].bytes}};
  }
  nlohmann::ordered_json report{
      {"version", kStatisticsVersion},
      {"backend", backend_name(device.backend)},
      {"device", device.name},
      {"frames_in", totals.frames_in},
      {"frames_out", totals.frames_out},
      {"elapsed_s", seconds(whole_run)},
      {"streaming_s", seconds(totals.streaming)},
      {"frames_out_per_second", static_cast<double>(totals.frames_out) / seconds(totals.streaming)},
      {"stages", stages},
      {"limiting_stage", stage_name(totals.busiest())},
      {"explanation", limit_in_words(totals, device, is_shown)}};
  for (const auto& [key, figure] : figures) report[key] = figure;
  return json_text(report, 2) + '\n';
}

// Formatted directly: as a JSON tree, a full trace would take ten times its size in memory.
std::string trace_json(const std::vector<Span>& spans) {
  Clock::time_point origin = Clock::time_point::max();
  for (const Span& span : spans) origin = std::min(origin, span.start);
  const auto microseconds = [](Time time) { return seconds(time) * 1e6; };

  std::string text =
      fmt::format(R"({{"version":{},"traceEvents":[)"
                  R"({{"ph":"M","name":"process_name","pid":1,"args":{{"name":"headrace"}}}})",
                  kTraceVersion);
  std::set<int> named_rows;
  for (const Span& span : spans) {
    const std::string_view name = stage_name(span.stage);
    const int row = 100 * (static_cast<int>(span.stage) + 1) + span.lane;
    if (named_rows.insert(row).second) {
      text += fmt::format(
          ",\n"
          R"({{"ph":"M","name":"thread_name","pid":1,"tid":{},"args":{{"name":"{}"}}}})",
          row, name);
    }
    text += fmt::format(
        ",\n"
        R"({{"ph":"X","name":"{}","pid":1,"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{"bytes":{}}}}})",
        name, row, microseconds(span.start - origin), microseconds(span.duration), span.bytes);
  }
  return text + "]}\n";
}

}  // namespace headrace
