#pragma once

#include <memory>
#include <string>

#include "engine/excerpt.h"
#include "engine/opening.h"
#include "filters/deinterlace/options.h"
#include "jobs/job.h"

namespace headrace::jobs {

// About a minute.
constexpr int64_t kMaxOpeningFrames = 1500;

// Looks at an input before the run proper, because an output's rate is fixed before its first
// picture, and because a still opening says nothing of what it is.
class ContentSurvey {
 public:
  // `source` is the input `name`, opened and not yet read. The job's device must be open.
  ContentSurvey(Job& job, std::string name, Source& source);

  // Sets the options' `opening`, and the `output_rate` that suits it.
  void look_at_opening(deinterlace::Options& options);
  // The same, but with a rate that holds every picture of the whole input.
  void find_constant_rate(deinterlace::Options& options);

  // After those: what must be read round `range` for its frames to be judged, and their pictures
  // made, as in a whole run.
  Preroll margins_for(const TimeRange& range, const deinterlace::Options& options);

  bool can_read_twice() const { return can_read_twice_; }
  // The input from its start.
  Source& source() { return replay_ ? *replay_ : source_; }

 private:
  bool settles_in(const Preroll& margins, const TimeRange& range,
                  const deinterlace::Options& options);

  Job& job_;
  std::string name_;
  Source& source_;
  bool can_read_twice_;
  std::unique_ptr<Source> replay_;
};

}  // namespace headrace::jobs
