#include "filters/deinterlace/content/findings.h"

namespace headrace::deinterlace {

std::optional<Scan> Section::wrong_flag() const {
  const Scan right = !has_field_order(kind.footage) ? Scan::progressive
                     : kind.is_bottom_first         ? Scan::bottom_first
                                                    : Scan::top_first;
  std::optional<Scan> wrong;
  for (const Scan scan : {Scan::progressive, Scan::top_first, Scan::bottom_first}) {
    if (scan != right && flagged_as(scan) > (wrong ? flagged_as(*wrong) : 0)) wrong = scan;
  }
  return wrong;
}

void Findings::add(const Reading& reading, const FrameInfo& info, int pictures, int orphan_fields) {
  if (section_ && section_->kind != reading.kind) finish();
  if (!section_) section_ = {.kind = reading.kind, .start = info.time, .first_frame = frames_};
  section_->end = info.time + info.duration;
  ++section_->frames;
  section_->pictures += pictures;
  section_->cadence_breaks += reading.breaks_cadence ? 1 : 0;
  section_->orphan_fields += orphan_fields;
  ++section_->flagged[static_cast<size_t>(info.scan)];
  ++frames_;
  ++totals_[static_cast<size_t>(reading.kind.footage)][reading.kind.is_bottom_first ? 1 : 0];
}

void Findings::also_tell(Listener listener) {
  listener_ = [first = listener_, second = std::move(listener)](const Section& section) {
    if (first) first(section);
    second(section);
  };
}

void Findings::finish() {
  if (section_ && listener_) listener_(*section_);
  section_.reset();
}

}  // namespace headrace::deinterlace
