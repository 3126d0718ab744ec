#include "bench/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/registry.h"
#include "base/json_text.h"
#include "base/memory_text.h"
#include "bench/ceilings.h"
#include "bench/verdict.h"

namespace headrace::bench {
namespace {

constexpr int kBenchFileVersion = 1;
using Json = nlohmann::ordered_json;

std::string cell_of(std::optional<double> value) { return value ? figure_text(*value) : ""; }

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json job_json(const JobResult& job, const std::vector<Entrant>& entrants) {
  Json sizes;
  for (const SizeResult& size : job.sizes) {
    Json timings;
    for (size_t i = 0; i < entrants.size(); ++i) {
      const Timing& timing = size.timings[i];
      timings[entrants[i].name] = {{"kernel", or_null(timing.kernel)},
                                   {"blocking", or_null(timing.blocking)},
                                   {"pipeline", or_null(timing.pipeline)},
                                   {timing.pipeline ? "limit" : "why_not", timing.remark}};
    }
    sizes.push_back({{"size", size.label},
                     {"estimated_core_s", size.estimated_core_seconds},
                     {"launches", size.launches},
                     {"rates", timings}});
  }
  const Verdict verdict = judge(job, entrants);
  return {{"name", job.name},
          {"unit", job.unit},
          {"gpu_pays_from", or_null(verdict.pays_from)},
          {"units_to_repay_start", or_null(verdict.units_to_repay)},
          {"verdict", verdict.text},
          {"sizes", sizes}};
}

}  // namespace

Table device_table(const Results& results) {
  Table table{{{"Device", "Name", "Memory", "Start, s"}}, 2, 4};
  for (const Entrant& entrant : results.entrants) {
    table.rows.push_back({entrant.name, entrant.device.name,
                          memory_text(static_cast<double>(entrant.device.memory_bytes)),
                          figure_text(entrant.start_seconds)});
  }
  return table;
}

Table ceiling_table(const Results& results) {
  Table table{{{"Ceiling", "Unit"}}, 2, 2 + results.entrants.size()};
  for (const Entrant& entrant : results.entrants) table.rows.front().push_back(entrant.name);
  // The CPU, which comes first, has only some of the figures.
  for (const Figure& figure : results.entrants.back().ceilings) {
    auto& row = table.rows.emplace_back(std::vector{figure.label, figure.unit});
    for (const Entrant& entrant : results.entrants) {
      const double value = figure_of(entrant.ceilings, figure.key);
      row.push_back(value > 0 ? figure_text(value) : "");
    }
  }
  return table;
}

Table job_table(const JobResult& job, const std::vector<Entrant>& entrants) {
  Table table{
      {{"Size", "Device", "Kernel alone", "Blocking copies", "Pipeline", "Limited by"}}, 2, 5};
  for (const SizeResult& size : job.sizes) {
    for (size_t i = 0; i < entrants.size(); ++i) {
      const Timing& timing = size.timings[i];
      table.rows.push_back({i == 0 ? size.label : "", entrants[i].name, cell_of(timing.kernel),
                            cell_of(timing.blocking), cell_of(timing.pipeline),
                            (timing.has_failed ? "FAILED: " : "") + timing.remark});
    }
  }
  return table;
}

std::string as_text(const Table& table) {
  std::vector<size_t> widths(table.rows.front().size());
  for (const auto& row : table.rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : table.rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += i >= table.first_number && i < table.end_of_numbers
                  ? fmt::format("{:>{}}  ", row[i], widths[i])
                  : fmt::format("{:<{}}  ", row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string results_json(const Results& results) {
  Json file{{"version", kBenchFileVersion}, {"devices", Json::array()}, {"jobs", Json::array()}};
  for (const Entrant& entrant : results.entrants) {
    Json ceilings;
    for (const Figure& figure : entrant.ceilings)
      ceilings[figure.key] = {{"value", figure.value}, {"unit", figure.unit}};
    file["devices"].push_back({{"name", entrant.name},
                               {"backend", backend_name(entrant.device.backend)},
                               {"device", entrant.device.name},
                               {"is_gpu", entrant.device.is_gpu},
                               {"startup_s", entrant.start_seconds},
                               {"ceilings", ceilings}});
  }
  for (const JobResult& job : results.jobs) file["jobs"].push_back(job_json(job, results.entrants));
  return json_text(file, 2) + '\n';
}

}  // namespace headrace::bench
