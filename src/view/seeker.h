#pragma once

#include <mutex>

#include "graph/caller.h"
#include "view/messages.h"

namespace headrace::view {

// Seeking and the sliders. Both give up the run in hand and ask for another, from the picture that
// is wanted. Thread-safe.
class Seeker {
 public:
  // Before each run.
  void show(const graph::Showing& showing);
  void describe(Json& facts) const;

  // These two throw UsageError for a wrong request, and for any if the job cannot run again.
  void seek(const Query& query);
  void set(const Query& query);
  // Back to the start, if it stands at the last picture.
  void rewind_if_at_end();
  bool is_seeking() const;
  // Those of the sliders that were moved, as in "--strength 1.5".
  std::string changed_flags() const;

  // These two come from the run. The first throws RunAbandoned.
  void leave_if_superseded() const;
  // False for the pictures before the one that is wanted.
  bool reaches(Time time, Time duration);

  // After a run. One that came to its end is followed by one at its last picture, if a page is
  // open and has a use for it.
  std::optional<graph::Rerun> next_run(bool is_page_open);
  bool is_at_end() const;

 private:
  void require_reruns() const;
  void go_to(Time time);

  mutable std::mutex mutex_;
  graph::Reruns reruns_;
  std::vector<double> values_;
  std::vector<double> first_values_;
  std::optional<Time> target_;
  std::optional<Time> latest_;  // of the run's pictures, whether shown or passed over
  Time retreat_{};              // from a target that lay past the end
  bool is_superseded_ = false;
  bool has_sought_ = false;
  bool is_at_end_ = false;
};

}  // namespace headrace::view
