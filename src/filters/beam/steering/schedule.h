#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

namespace headrace::beam {

// Changes that wait for their samples, so that where they fall does not depend on the batches.
template <class Change>
class Schedule {
 public:
  // It replaces those that would come no sooner.
  void add(int64_t first, Change change) {
    while (!waiting_.empty() && waiting_.back().first >= first) waiting_.pop_back();
    waiting_.emplace_back(first, std::move(change));
  }

  int64_t next() const { return waiting_.empty() ? INT64_MAX : waiting_.front().first; }

  // The latest of those that are due at that sample. The others are dropped.
  std::optional<Change> take(int64_t sample) {
    std::optional<Change> latest;
    for (; !waiting_.empty() && next() <= sample; waiting_.pop_front())
      latest = std::move(waiting_.front().second);
    return latest;
  }

 private:
  std::deque<std::pair<int64_t, Change>> waiting_;
};

}  // namespace headrace::beam
