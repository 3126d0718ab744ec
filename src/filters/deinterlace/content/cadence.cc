#include "filters/deinterlace/content/cadence.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace headrace::deinterlace {

Cadence Cadence::of_runs(std::span<const int> runs) {
  // 3:3 goes round after one picture.
  size_t period = 1;
  while (runs.size() % period != 0 || !std::equal(runs.begin() + period, runs.end(), runs.begin()))
    ++period;
  Cadence cadence{.starts = 0, .fields = 0};
  for (const int run : runs.first(period)) {
    cadence.starts |= uint64_t{1} << cadence.fields;
    cadence.fields += run;
  }
  return cadence;
}

Cadence Cadence::even(int pictures, int fields) {
  Cadence cadence{.starts = 0, .fields = fields};
  for (int i = 0; i < pictures; ++i) cadence.starts |= uint64_t{1} << (i * fields / pictures);
  return cadence;
}

Cadence Cadence::in_frames() const {
  std::vector<int> doubled = runs();
  for (int& run : doubled) run *= 2;
  Cadence cadence = of_runs(doubled);
  cadence.counts_frames = cadence != kWholeFrames;
  return cadence;
}

std::vector<int> Cadence::runs() const {
  std::vector<int> all;
  for (int field = 0; field < fields; ++field) {
    if (starts_at(field)) all.push_back(0);
    ++all.back();
  }
  return all;
}

bool Cadence::is_like(const Cadence& other) const {
  if (fields != other.fields || pictures() != other.pictures()) return false;
  uint64_t turned = starts;
  for (int i = 0; i < fields && turned != other.starts; ++i)
    turned = turned >> 1 | (turned & 1) << (fields - 1);
  return turned == other.starts;
}

std::string Cadence::name() const {
  std::vector<int> numbers = runs();
  if (numbers.size() == 1) numbers.push_back(numbers.front());
  for (int& number : numbers) number /= counts_frames ? 2 : 1;
  return fmt::format("{}", fmt::join(numbers, ":"));
}

std::optional<Cadence> find_pattern(std::span<const int> runs) {
  // Three rounds of a short pattern may be chance, or lie within a longer one.
  constexpr size_t kMinRuns = 16;
  for (size_t period = 1; 3 * period <= runs.size(); ++period) {
    size_t longest = 0;
    size_t end = 0;
    for (size_t i = period, length = period; i < runs.size(); ++i) {
      length = runs[i] == runs[i - period] ? length + 1 : period;
      if (length <= longest) continue;
      longest = length;
      end = i + 1;
    }
    if (longest < std::max({3 * period, kMinRuns, runs.size() / 2})) continue;
    // Of all its starts, the one with the short runs first.
    std::span best = runs.subspan(end - period, period);
    for (size_t back = 1; back < period; ++back) {
      const std::span other = runs.subspan(end - period - back, period);
      if (std::ranges::lexicographical_compare(other, best)) best = other;
    }
    const auto [low, high] = std::ranges::minmax(best);
    if (low < 2 || high >= Cadence::kMaxRun ||
        std::reduce(best.begin(), best.end()) > Cadence::kMaxFields)
      return std::nullopt;
    return Cadence::of_runs(best);
  }
  return std::nullopt;
}

}  // namespace headrace::deinterlace
