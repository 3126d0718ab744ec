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
  decider_.restart(blocks);
  rivals_.restart(blocks);
  schedule_.restart(rate_);
  observed_ = 0;
  readings_.clear();
}

Analysis::Verdict Analysis::judge(const Window& input, int64_t frame) {
  if (kernels_) {
    read_ahead(input, frame);
  } else {
    readings_.push_back({{Footage::video, options_.field_order == FieldOrder::bottom_first}});
  }
  Verdict verdict{readings_.front(), schedule_.plan(input, frame, readings_)};
  readings_.pop_front();
  if (input.info(frame).is_preroll) {
    lead_in_frames_ += findings_.frames() == 0 ? 1 : 0;
    return verdict;
  }

  const auto is_orphan = [&](const Planned& picture) {
    return verdict.reading.kind.footage != Footage::video &&
           (picture.recipe == Recipe::first_field || picture.recipe == Recipe::second_field);
  };
  const std::vector<Planned>& pictures = verdict.pictures;
  findings_.add(verdict.reading, input.info(frame), static_cast<int>(pictures.size()),
                static_cast<int>(std::count_if(pictures.begin(), pictures.end(), is_orphan)));
  return verdict;
}

bool Analysis::has_settled() const {
  // No method reaches further back than the analysis does ahead.
  return lead_in_frames_ >= kLookAhead && (!kernels_ || rivals_.have_agreed());
}

// Always to the same distance, however much more the window holds.
void Analysis::read_ahead(const Window& input, int64_t frame) {
  for (int64_t next = observed_ - input.position(); next <= frame + kLookAhead; ++next) {
    if (!input.has(next)) {
      rivals_.end();
      return decider_.end(readings_);
    }
    const FrameInfo& info = input.info(next);
    Observation observation{
        .scan = info.scan,
        .fields = info.fields,
        .follows_gap = observed_ > 0 && input.info(next - 1).gap_after > Time::zero()};
    std::memcpy(&observation.evidence, input.measurements(next).data(), sizeof(Evidence));
    decider_.add(observation, readings_);
    is_in_lead_in_ = is_in_lead_in_ && info.is_preroll;
    if (is_in_lead_in_) rivals_.add(observation, decider_);
    ++observed_;
  }
}

}  // namespace headrace::deinterlace
