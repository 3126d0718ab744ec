#include "filters/deinterlace/content/analysis.h"

#include <algorithm>
#include <cstring>

namespace headrace::deinterlace {

Contract Analysis::prepare(const StreamFormat& input, Compute& compute) {
  rate_ = input.rate;
  if (!options_.needs_measurements()) return {};
  kernels_.emplace(input, compute);
  return {.past = 1, .future = kLookAhead, .measured_bytes = sizeof(Evidence)};
}

void Analysis::reset() {
  const int blocks = kernels_ ? kernels_->blocks() : 0;
  detector_.restart(blocks);
  convergence_.restart(blocks);
  schedule_.restart(rate_);
  observed_ = 0;
  classes_.clear();
}

Analysis::Verdict Analysis::judge(const Window& input, int64_t frame) {
  if (kernels_) {
    read_ahead(input, frame);
  } else {
    classes_.push_back({{Footage::video, options_.field_order == FieldOrder::bottom_first}});
  }
  Verdict verdict{classes_.front(), schedule_.plan(input, frame, classes_)};
  classes_.pop_front();
  if (input.info(frame).is_preroll) {
    preroll_frames_ += findings_.frames() == 0 ? 1 : 0;
    return verdict;
  }

  const auto is_orphan = [&](const Planned& picture) {
    return verdict.frame_class.kind.footage != Footage::video &&
           (picture.recipe == Recipe::first_field || picture.recipe == Recipe::second_field);
  };
  const std::vector<Planned>& pictures = verdict.pictures;
  findings_.add(verdict.frame_class, input.info(frame), static_cast<int>(pictures.size()),
                static_cast<int>(std::count_if(pictures.begin(), pictures.end(), is_orphan)));
  return verdict;
}

bool Analysis::has_settled() const {
  // No method reaches further back than the analysis does ahead.
  return preroll_frames_ >= kLookAhead && (!kernels_ || convergence_.have_agreed());
}

// Always to the same distance, however much more the window holds.
void Analysis::read_ahead(const Window& input, int64_t frame) {
  for (int64_t next = observed_ - input.position(); next <= frame + kLookAhead; ++next) {
    if (!input.has(next)) {
      convergence_.end();
      return detector_.end(classes_);
    }
    const FrameInfo& info = input.info(next);
    Observation observation{
        .scan = info.scan,
        .fields = info.fields,
        .follows_gap = observed_ > 0 && input.info(next - 1).gap_after > Time::zero()};
    std::memcpy(&observation.evidence, input.measurements(next).data(), sizeof(Evidence));
    detector_.add(observation, classes_);
    is_in_preroll_ = is_in_preroll_ && info.is_preroll;
    if (is_in_preroll_) convergence_.add(observation, detector_);
    ++observed_;
  }
}

}  // namespace headrace::deinterlace
