#include "filters/deinterlace/content/analysis.h"

#include <algorithm>
#include <utility>

namespace headrace::deinterlace {

Contract Analysis::prepare(const StreamFormat& input, Compute& compute) {
  const bool keeps_rate = std::exchange(rate_, input.rate) == input.rate;
  if (!options_.needs_measurements()) return {};
  constexpr int kFixedPart = Reader::kDelay + Schedule::kLookAhead;
  look_ahead_ =
      static_cast<int>(std::clamp<double>(0.8 * rate_.value(), kFixedPart + 1, kLookAhead));
  if (!detector_ || !keeps_rate) detector_.emplace(options_, rate_, look_ahead_ - kFixedPart);
  kernels_.emplace(input, compute);
  return {.past = 1, .future = look_ahead_, .measured_bytes = sizeof(Evidence)};
}

void Analysis::reset() {
  if (kernels_ && detector_) {
    observations_.restart(kernels_->blocks(), rate_);
    detector_->restart();
  }
  schedule_.restart(rate_);
  observed_ = 0;
  classes_.clear();
}

Analysis::Verdict Analysis::judge(const Window& input, int64_t frame) {
  if (kernels_) {
    read_ahead(input, frame);
  } else {
    const bool is_bottom_first = options_.field_order == FieldOrder::bottom_first;
    classes_.push_back({{Footage::video, is_bottom_first}, is_bottom_first});
  }
  Verdict verdict{classes_.front(), schedule_.plan(input, frame, classes_)};
  classes_.pop_front();
  if (input.info(frame).is_preroll) {
    preroll_frames_ += findings_.frames() == 0 ? 1 : 0;
    return verdict;
  }

  const Footage footage = verdict.frame_class.kind.footage;
  const auto is_orphan = [&](const Planned& picture) {
    return footage != Footage::video && footage != Footage::blended &&
           picture.recipe == Recipe::field;
  };
  const std::vector<Planned>& pictures = verdict.pictures;
  findings_.add(verdict.frame_class, input.info(frame), static_cast<int>(pictures.size()),
                static_cast<int>(std::count_if(pictures.begin(), pictures.end(), is_orphan)));
  return verdict;
}

bool Analysis::has_settled() const {
  // No method reaches further back than the analysis does ahead.
  return preroll_frames_ >= kLookAhead && (!detector_ || detector_->has_converged());
}

// Always to the same distance, however much more the window holds.
void Analysis::read_ahead(const Window& input, int64_t frame) {
  CadenceDetector& detector = detector_.value();
  for (int64_t next = observed_ - input.position(); next <= frame + look_ahead_; ++next) {
    if (!input.has(next)) {
      while (const auto observation = observations_.drain()) detector.add(*observation, classes_);
      return detector.end(classes_);
    }
    if (const auto observation = observations_.add(input, next))
      detector.add(*observation, classes_);
    ++observed_;
  }
}

}  // namespace headrace::deinterlace
