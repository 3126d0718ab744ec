#include "bench/verdict.h"

#include <fmt/format.h>

#include <cmath>

namespace headrace::bench {
namespace {

std::optional<size_t> best_gpu(const SizeResult& size, const std::vector<Entrant>& entrants) {
  std::optional<size_t> best;
  for (size_t i = 0; i < entrants.size(); ++i) {
    if (!entrants[i].device.is_gpu || !size.timings[i].pipeline) continue;
    if (!best || size.timings[i].pipeline > size.timings[*best].pipeline) best = i;
  }
  return best;
}

}  // namespace

Verdict judge(const JobResult& job, const std::vector<Entrant>& entrants) {
  const SizeResult& largest = job.sizes.back();
  const std::optional<size_t> gpu = best_gpu(largest, entrants);
  if (!gpu) return {.text = "No GPU was timed."};
  Verdict verdict;
  for (auto size = job.sizes.rbegin(); size != job.sizes.rend(); ++size) {
    const std::optional<size_t> best = best_gpu(*size, entrants);
    if (!best || size->timings[*best].pipeline <= size->timings.front().pipeline) break;
    verdict.pays_from = size->label;
  }
  const double ours = largest.timings[*gpu].pipeline.value();
  const double cpu = largest.timings.front().pipeline.value();
  const std::string comparison = fmt::format(
      "At {}, {} has {} times the speed of the CPU, and is limited by {}.", largest.label,
      entrants[*gpu].name, figure_text(ours / cpu), largest.timings[*gpu].remark);
  if (!verdict.pays_from) return {.text = "The GPU does not pay. " + comparison};
  verdict.units_to_repay = std::ceil(entrants[*gpu].start_seconds / (1 / cpu - 1 / ours));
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

}  // namespace headrace::bench
