#include "view/seeker.h"

#include <algorithm>
#include <utility>

namespace headrace::view {

void Seeker::show(const graph::Showing& showing) {
  const std::lock_guard lock(mutex_);
  reruns_ = showing.reruns;
  // A slider may have moved again since this run was asked for.
  if (has_sought_) return;
  values_.clear();
  for (const graph::Control& control : reruns_.controls) values_.push_back(control.value);
  first_values_ = values_;
}

void Seeker::describe(Json& facts) const {
  const std::lock_guard lock(mutex_);
  if (reruns_.span) facts["span"] = {seconds(reruns_.span->start), seconds(reruns_.span->end)};
  facts["obstacle"] = reruns_.obstacle;
  facts["controls"] = Json::array();
  for (size_t i = 0; i < values_.size(); ++i) {
    const graph::Control& control = reruns_.controls[i];
    facts["controls"].push_back({{"filter", control.filter},
                                 {"option", control.option},
                                 {"help", control.help},
                                 {"flag", control.flag},
                                 {"min", control.min},
                                 {"max", control.max},
                                 {"value", values_[i]}});
  }
}

void Seeker::require_reruns() const {
  if (!reruns_.span) throw UsageError("This job cannot be run again. {}", reruns_.obstacle);
}

void Seeker::go_to(Time time) {
  target_ = std::clamp(time, reruns_.span->start, reruns_.span->end);
  retreat_ = {};
  is_superseded_ = has_sought_ = true;
}

void Seeker::seek(const Query& query) {
  constexpr double kLatestSeconds = 1e9;
  const std::lock_guard lock(mutex_);
  require_reruns();
  go_to(std::chrono::round<Time>(
      std::chrono::duration<double>(query.number("time", 0.0, kLatestSeconds))));
  is_at_end_ = false;
}

void Seeker::set(const Query& query) {
  const std::lock_guard lock(mutex_);
  require_reruns();
  if (values_.empty()) throw UsageError("This job has no option with a slider.");
  const auto index = query.number<size_t>("control", 0, values_.size() - 1);
  const graph::Control& control = reruns_.controls[index];
  values_[index] = query.number("value", control.min, control.max);
  go_to(target_.value_or(latest_.value_or(Time::zero())));
}

void Seeker::rewind_if_at_end() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_at_end_, false)) go_to(Time::zero());
}

bool Seeker::is_seeking() const {
  const std::lock_guard lock(mutex_);
  return target_.has_value();
}

bool Seeker::is_at_end() const {
  const std::lock_guard lock(mutex_);
  return is_at_end_;
}

std::string Seeker::changed_flags() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> flags;
  for (size_t i = 0; i < values_.size(); ++i) {
    if (values_[i] != first_values_[i])
      flags.push_back(fmt::format("{} {}", reruns_.controls[i].flag, values_[i]));
  }
  return fmt::format("{}", fmt::join(flags, " "));
}

void Seeker::leave_if_superseded() const {
  const std::lock_guard lock(mutex_);
  if (is_superseded_) throw RunAbandoned();
}

bool Seeker::reaches(Time time, Time duration) {
  // Times are rounded on their way to the page and back.
  constexpr Time kSlack = std::chrono::microseconds(100);
  const std::lock_guard lock(mutex_);
  if (is_superseded_) return false;
  latest_ = time;
  if (target_ && time + duration <= *target_ + kSlack) return false;
  target_.reset();
  return true;
}

std::optional<graph::Rerun> Seeker::next_run(bool is_page_open) {
  const std::lock_guard lock(mutex_);
  const std::optional<Time> latest = std::exchange(latest_, std::nullopt);
  if (std::exchange(is_superseded_, false)) return graph::Rerun{*target_, values_};
  if (!is_page_open || (!has_sought_ && values_.empty())) return std::nullopt;
  if (latest) {
    target_ = latest;
    retreat_ = {};
    has_sought_ = is_at_end_ = true;
    return graph::Rerun{*target_, values_};
  }
  // A length may be an estimate, so a seek can find no picture. An earlier start finds the last.
  if (!target_ || *target_ - retreat_ <= reruns_.span->start) return std::nullopt;
  retreat_ = 2 * retreat_ + std::chrono::milliseconds(500);
  return graph::Rerun{*target_ - retreat_, values_};
}

}  // namespace headrace::view
