#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "engine/sample_type.h"

namespace headrace::remap {

// The cache lines of the input that each tile reads and the one before it does not. The hardware
// cannot foresee a table's reads, so the CPU kernels fetch these a tile ahead.
class FetchPlan {
 public:
  explicit FetchPlan(SampleType type)
      : values_per_line_(static_cast<int32_t>(64 / sample_bytes(type))) {}

  void read(int32_t index) {
    // Neighbours read the same few lines, which need not all be sorted.
    constexpr ptrdiff_t kRecent = 8;
    const int32_t line = index & -values_per_line_;
    const auto recent = current_.end() - std::min(kRecent, std::ssize(current_));
    if (std::find(recent, current_.end(), line) == current_.end()) current_.push_back(line);
  }

  void end_tile() {
    std::sort(current_.begin(), current_.end());
    current_.erase(std::unique(current_.begin(), current_.end()), current_.end());
    std::set_difference(current_.begin(), current_.end(), previous_.begin(), previous_.end(),
                        std::back_inserter(lines_));
    starts_.push_back(static_cast<int32_t>(lines_.size()));
    std::swap(current_, previous_);
    current_.clear();
  }

  // Entries t and t + 1 say where in this same table tile t's lines start and end. A line is given
  // as the index of its first value.
  std::vector<int32_t> table() const {
    std::vector<int32_t> all = starts_;
    for (int32_t& start : all) start += static_cast<int32_t>(starts_.size());
    all.insert(all.end(), lines_.begin(), lines_.end());
    return all;
  }

 private:
  int32_t values_per_line_;
  std::vector<int32_t> current_;
  std::vector<int32_t> previous_;
  std::vector<int32_t> starts_{0};
  std::vector<int32_t> lines_;
};

}  // namespace headrace::remap
