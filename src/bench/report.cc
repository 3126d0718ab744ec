#include "bench/report.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "backend/registry.h"
#include "base/text.h"

namespace headrace::bench {
namespace {

std::optional<size_t> best_gpu(const SizeResult& size, const std::vector<Candidate>& candidates) {
  std::optional<size_t> best;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (!candidates[i].device.is_gpu || !size.timings[i].pipeline) continue;
    if (!best || size.timings[i].pipeline > size.timings[*best].pipeline) best = i;
  }
  return best;
}

constexpr int kBenchFileVersion = 1;
using Json = nlohmann::ordered_json;

std::string cell_of(std::optional<double> value) { return value ? figure_text(*value) : ""; }

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json job_json(const JobResult& job, const std::vector<Candidate>& candidates) {
  Json sizes;
  for (const SizeResult& size : job.sizes) {
    Json timings;
    for (size_t i = 0; i < candidates.size(); ++i) {
      const Timing& timing = size.timings[i];
      timings[candidates[i].name] = {{"kernel", or_null(timing.kernel)},
                                     {"blocking", or_null(timing.blocking)},
                                     {"pipeline", or_null(timing.pipeline)},
                                     {timing.pipeline ? "limit" : "why_not", timing.remark}};
    }
    sizes.push_back({{"size", size.label},
                     {"estimated_core_s", size.estimated_core_seconds},
                     {"launches", size.launches},
                     {"rates", timings}});
  }
  const Verdict verdict = judge(job, candidates);
  return {{"name", job.name},
          {"unit", job.unit},
          {"gpu_pays_from", or_null(verdict.pays_from)},
          {"units_to_repay_start", or_null(verdict.units_to_repay)},
          {"verdict", verdict.text},
          {"sizes", sizes}};
}

}  // namespace

Verdict judge(const JobResult& job, const std::vector<Candidate>& candidates) {
  const SizeResult& largest = job.sizes.back();
  const std::optional<size_t> gpu = best_gpu(largest, candidates);
  if (!gpu) return {.text = "No GPU was timed."};
  Verdict verdict;
  for (auto size = job.sizes.rbegin(); size != job.sizes.rend(); ++size) {
    const std::optional<size_t> best = best_gpu(*size, candidates);
    if (!best || size->timings[*best].pipeline <= size->timings.front().pipeline) break;
    verdict.pays_from = size->label;
  }
  const double ours = largest.timings[*gpu].pipeline.value();
  const double cpu = largest.timings.front().pipeline.value();
  const std::string comparison = fmt::format(
      "At {}, {} has {} times the speed of the CPU, and is limited by {}.", largest.label,
      candidates[*gpu].name, figure_text(ours / cpu), largest.timings[*gpu].remark);
  if (!verdict.pays_from) return {.text = "The GPU does not pay. " + comparison};
  verdict.units_to_repay = std::ceil(candidates[*gpu].start_seconds / (1 / cpu - 1 / ours));
  verdict.text = fmt::format("The GPU pays {} {}. {} It repays its start after {:.0f} {}.",
                             verdict.pays_from == job.sizes.front().label ? "even at" : "from",
                             *verdict.pays_from, comparison, *verdict.units_to_repay, job.unit);
  return verdict;
}

std::string figure_text(double value) {
  std::string text = fmt::format("{:.{}f}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
  for (auto at = std::ssize(text) - 3; value >= 99.95 && at > 0; at -= 3) text.insert(at, 1, ',');
  return text;
}

Table device_table(const Results& results) {
  Table table{{{"Device", "Name", "Memory", "Start, s"}}, 2, 4};
  for (const Candidate& candidate : results.candidates) {
    table.rows.push_back({candidate.name, candidate.device.name,
                          memory_text(static_cast<double>(candidate.device.memory_bytes)),
                          figure_text(candidate.start_seconds)});
  }
  return table;
}

Table ceiling_table(const Results& results) {
  Table table{{{"Ceiling", "Unit"}}, 2, 2 + results.candidates.size()};
  for (const Candidate& candidate : results.candidates)
    table.rows.front().push_back(candidate.name);
  // The CPU, which comes first, has only some of the figures.
  for (const Figure& figure : results.candidates.back().ceilings) {
    auto& row = table.rows.emplace_back(std::vector{figure.label, figure.unit});
    for (const Candidate& candidate : results.candidates) {
      const double value = candidate.ceiling(figure.key);
      row.push_back(value > 0 ? figure_text(value) : "");
    }
  }
  return table;
}

Table job_table(const JobResult& job, const std::vector<Candidate>& candidates) {
  Table table{
      {{"Size", "Device", "Kernel alone", "Blocking copies", "Pipeline", "Limited by"}}, 2, 5};
  for (const SizeResult& size : job.sizes) {
    for (size_t i = 0; i < candidates.size(); ++i) {
      const Timing& timing = size.timings[i];
      table.rows.push_back({i == 0 ? size.label : "", candidates[i].name, cell_of(timing.kernel),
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
  for (const Candidate& candidate : results.candidates) {
    Json ceilings;
    for (const Figure& figure : candidate.ceilings)
      ceilings[figure.key] = {{"value", figure.value}, {"unit", figure.unit}};
    file["devices"].push_back({{"name", candidate.name},
                               {"backend", backend_name(candidate.device.backend)},
                               {"device", candidate.device.name},
                               {"is_gpu", candidate.device.is_gpu},
                               {"startup_s", candidate.start_seconds},
                               {"ceilings", ceilings}});
  }
  for (const JobResult& job : results.jobs)
    file["jobs"].push_back(job_json(job, results.candidates));
  return json_text(file, 2) + '\n';
}

}  // namespace headrace::bench
