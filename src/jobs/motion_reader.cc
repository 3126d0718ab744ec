#include "jobs/motion_reader.h"

namespace headrace::jobs {

void MotionReader::begin(const StreamFormat& /*format*/) {
  if (!follower_) follower_.emplace(rules_, static_cast<motion::Listener&>(*this));
  follower_->begin(detector_.report_format());
  if (masks_ != nullptr) masks_->begin(follower_->format().mask_format());
}

void MotionReader::write(const HostBatch& batch) {
  const size_t mask_bytes = follower_->format().picture_format().planes.front().samples();
  if (masks_ != nullptr) expanded_.resize(batch.count * mask_bytes);
  for (size_t i = 0; i < batch.count; ++i) {
    for (const motion::TrackedBlob& sighting : follower_->take(batch.frame(i), batch.info[i]))
      listing_.add(sighting, follower_->finder().frame_number(), batch.info[i].time);
    if (masks_ != nullptr)
      follower_->format().expand_mask(batch.frame(i),
                                      std::span(expanded_).subspan(i * mask_bytes, mask_bytes));
  }
  if (masks_ != nullptr)
    masks_->write({expanded_, mask_bytes, mask_bytes, batch.count, batch.info});
}

void MotionReader::finish() {
  follower_->finder().finish(std::nullopt);
  follower_.reset();
  if (masks_ != nullptr) masks_->finish();
}

}  // namespace headrace::jobs
