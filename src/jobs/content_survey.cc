#include "jobs/content_survey.h"

#include "base/names.h"
#include "filters/deinterlace/content/surveyor.h"
#include "io/second_reading.h"

namespace headrace::jobs {

ContentSurvey::ContentSurvey(Job& job, std::string name, Source& source)
    : job_(job), name_(std::move(name)), source_(source), can_read_twice_(is_plain_file(name_)) {}

void ContentSurvey::look_at_opening(deinterlace::Options& options) {
  if (!options.needs_measurements()) return;
  deinterlace::Surveyor surveyor(options, kMaxOpeningFrames);
  if (can_read_twice_) {
    read_again(name_, ReadingLength::brief, job_.io(), [&](Source& source) {
      Opening opening(source, [&] { return surveyor.has_seen_opening(); });
      job_.rehearse(opening, surveyor, ReadingLength::brief);
    });
  } else {
    replay_ = job_.rehearse_opening(source_, surveyor);
  }
  options.opening = surveyor.opening();
  options.output_rate = surveyor.opening_rate();
}

void ContentSurvey::find_constant_rate(deinterlace::Options& options) {
  using deinterlace::OutputRate;
  if (!can_read_twice_ && options.content != deinterlace::Content::film) return;
  look_at_opening(options);
  if (!can_read_twice_ || options.output_rate == OutputRate::video) return;
  deinterlace::Surveyor surveyor(options, kMaxOpeningFrames);
  read_again(name_, ReadingLength::whole, job_.io(),
             [&](Source& source) { job_.rehearse(source, surveyor, ReadingLength::whole); });
  options.output_rate = surveyor.constant_rate();
}

// A still is whatever came before it, so no fixed lead-in is enough.
Preroll ContentSurvey::margins_for(const TimeRange& range, const deinterlace::Options& options) {
  Preroll margins{.preroll = can_read_twice_ ? kMaxTrackSkew : Preroll::kFromTheStart,
                  .postroll_frames = deinterlace::Analysis::kLookAhead};
  while (!margins.reach_the_start(range) && !job_.io().stop && !settles_in(margins, range, options))
    margins.preroll *= 4;
  return margins;
}

bool ContentSurvey::settles_in(const Preroll& margins, const TimeRange& range,
                               const deinterlace::Options& options) {
  deinterlace::Surveyor surveyor(options, 1);
  read_again(name_, ReadingLength::brief, job_.io(), [&](Source& source) {
    Excerpt excerpt(source, range, shown_name(name_), job_.io().stop);
    excerpt.set_preroll(margins);
    Opening preroll(excerpt, [&] { return excerpt.has_begun(); });
    job_.rehearse(preroll, surveyor, ReadingLength::brief);
  });
  return surveyor.has_settled();
}

}  // namespace headrace::jobs
