#include "cli/motion_reader.h"

namespace headrace::cli {

void MotionReader::begin(const StreamFormat& /*format*/) {
  if (finder_) {
    finder_->interrupt();
  } else {
    finder_.emplace(rules_, static_cast<motion::Listener&>(*this));
  }
  tracker_ = {};
  format_ = detector_.report_format();
  if (masks_ != nullptr) masks_->begin(format_.mask_format());
}

void MotionReader::write(const HostBatch& batch) {
  const size_t mask_bytes = format_.picture_format().planes.front().samples();
  if (masks_ != nullptr) expanded_.resize(batch.count * mask_bytes);
  for (size_t i = 0; i < batch.count; ++i) {
    const motion::Report report = format_.report(batch.frame(i));
    finder_->add(batch.info[i], report);
    for (const motion::Sighting& sighting : tracker_.follow(report.blobs))
      listing_.add(sighting, finder_->frame_number(), batch.info[i].time);
    if (masks_ != nullptr)
      format_.expand_mask(batch.frame(i), std::span(expanded_).subspan(i * mask_bytes, mask_bytes));
  }
  if (masks_ != nullptr)
    masks_->write({expanded_, mask_bytes, mask_bytes, batch.count, batch.info});
}

void MotionReader::finish() {
  finder_->finish(std::nullopt);
  finder_.reset();
  if (masks_ != nullptr) masks_->finish();
}

}  // namespace headrace::cli
