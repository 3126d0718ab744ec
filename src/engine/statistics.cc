#include "engine/statistics.h"

#include <algorithm>

namespace headrace {

std::string_view stage_name(Stage stage) {
  constexpr std::array<std::string_view, kStages.size()> kNames{"read", "upload", "compute",
                                                                "download", "write"};
  return kNames[static_cast<size_t>(stage)];
}

double Totals::load(Stage stage) const {
  if (streaming <= Time::zero()) return 0;
  return std::min(1.0, seconds((*this)[stage].busy) / seconds(streaming));
}

Stage Totals::busiest() const {
  return *std::max_element(kStages.begin(), kStages.end(),
                           [this](Stage a, Stage b) { return (*this)[a].busy < (*this)[b].busy; });
}

void Statistics::add(const Span& span, int64_t frames) {
  const std::lock_guard lock(mutex_);
  StageTotals& stage = totals_.stages[static_cast<size_t>(span.stage)];
  stage.busy += span.busy;
  stage.bytes += span.bytes;
  if (span.stage == Stage::read || span.stage == Stage::write) {
    (span.stage == Stage::read ? totals_.frames_in : totals_.frames_out) += frames;
    first_read_ = std::min(first_read_, span.start);
    last_activity_ = std::max(last_activity_, span.start + span.duration);
    totals_.streaming = last_activity_ - first_read_;
  }
  if (spans_.size() < max_spans_) spans_.push_back(span);
}

void Statistics::set_frames_done(int64_t frames) {
  const std::lock_guard lock(mutex_);
  totals_.frames_done = std::max(totals_.frames_done, frames);
}

Totals Statistics::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

std::vector<Span> Statistics::spans() const {
  const std::lock_guard lock(mutex_);
  return spans_;
}

}  // namespace headrace
