#include "filters/dejitter/tracker.h"

#include "filters/dejitter/solver.h"

namespace headrace::dejitter {

void ShiftTracker::add(std::span<const Match> matches) {
  const FrameLags& frame = lags_.emplace_back(matches, layout_.height);
  evidence_.push_back(weigh(frame, added_++ == 0 ? frame : lags_[lags_.size() - 2], layout_));
  movements_.push_back(joined(frame.halves));
}

std::optional<ShiftTracker::Correction> ShiftTracker::next() {
  const auto index = static_cast<int>(evidence_.size() - lags_.size());
  std::optional<Correction> correction;
  if (const std::optional<Jitter> jitter = find_jitter(evidence_, index))
    correction = {solve_shifts(lags_.front(), movements_, index, *jitter), jitter->chroma};
  lags_.pop_front();
  if (index == kPast) {
    evidence_.pop_front();
    movements_.pop_front();
  }
  return correction;
}

}  // namespace headrace::dejitter
