#include "cli/content_survey.h"

#include <filesystem>

#include "io/names.h"
#include "io/video_input.h"
#include "ops/deinterlace/content/surveyor.h"

namespace headrace::cli {
namespace {

// About a minute of a file, and a second of a pipe.
constexpr int64_t kMostOpeningFrames = 1500;
constexpr int64_t kMostReplayedFrames = 25;

bool is_plain_file(const std::string& name) {
  std::error_code ignored;
  return name != kPipeName && !is_url(name) && std::filesystem::is_regular_file(name, ignored);
}

}  // namespace

ContentSurvey::ContentSurvey(Job& job, std::string name, Source& source)
    : job_(job), name_(std::move(name)), source_(source), can_read_twice_(is_plain_file(name_)) {}

void ContentSurvey::look_at_opening(deinterlace::Options& options) {
  if (!options.needs_measurements()) return;
  deinterlace::Surveyor surveyor(options, kMostOpeningFrames);
  if (can_read_twice_) {
    read_again(Job::Rehearsal::brief, [&](Source& source) {
      Opening opening(source, [&] { return surveyor.has_seen_opening(); });
      job_.rehearse(opening, surveyor, Job::Rehearsal::brief);
    });
  } else {
    replay_ = std::make_unique<Replay>(source_, kMostReplayedFrames);
    job_.rehearse(*replay_, surveyor, Job::Rehearsal::brief);
    replay_->rewind();
  }
  options.opening = surveyor.opening();
  options.output_rate = surveyor.opening_rate();
}

void ContentSurvey::find_constant_rate(deinterlace::Options& options) {
  using deinterlace::OutputRate;
  if (!can_read_twice_ && options.content != deinterlace::Content::film) return;
  look_at_opening(options);
  if (!can_read_twice_ || options.output_rate == OutputRate::video) return;
  deinterlace::Surveyor surveyor(options, kMostOpeningFrames);
  read_again(Job::Rehearsal::whole,
             [&](Source& source) { job_.rehearse(source, surveyor, Job::Rehearsal::whole); });
  options.output_rate = surveyor.constant_rate();
}

// The run proper will meet the same damage, and report it.
void ContentSurvey::read_again(Job::Rehearsal length, const std::function<void(Source&)>& use) {
  Notices unheard([](Severity /*severity*/, const std::string& /*text*/) {});
  IoContext context = job_.io().reporting_to(unheard);
  if (length == Job::Rehearsal::brief) context.decoders = 1;
  const VideoInput input = open_video(name_, false, context);
  use(*input.source);
}

}  // namespace headrace::cli
