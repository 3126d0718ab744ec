#include "filters/deinterlace/content/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <vector>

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

void Findings::add(const FrameClass& frame_class, const FrameInfo& info, int pictures,
                   int orphan_fields) {
  if (section_ && section_->kind != frame_class.kind) finish();
  if (!section_) section_ = Section{{}, info.time, {}, frames_};
  section_->end = info.time + info.duration;
  section_->add(frame_class, pictures);
  section_->orphan_fields += orphan_fields;
  section_->doubled_frames += frame_class.is_copy ? 1 : 0;
  ++section_->flagged[static_cast<size_t>(info.scan)];
  ++frames_;
  ++totals_[frame_class.kind];
  paces_.add(frame_class, pictures, info.duration);
  if (fault_listener_ && (frame_class.breaks_cadence || frame_class.is_copy))
    fault_listener_(frame_class, info.time);
}

int64_t Findings::frames_of(Footage footage) const {
  int64_t frames = 0;
  for (const auto& [kind, count] : totals_) frames += kind.footage == footage ? count : 0;
  return frames;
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

std::string footage_text(const Kind& kind) {
  using enum Footage;
  switch (kind.footage) {
    case video: return "video";
    case progressive: return "progressive";
    case shifted: return "shifted 2:2";
    case telecine: return kind.cadence.name() + " telecine";
    case repeated: return kind.cadence.name() + " repeats";
    case blended:
      return fmt::format("blended {} in {}", kind.cadence.pictures(), kind.cadence.fields);
    case soft_telecine: break;
  }
  return kind.cadence.name() + " soft telecine";
}

std::string_view scan_text(Scan scan) {
  if (scan == Scan::progressive) return "progressive";
  return scan == Scan::top_first ? "top field first" : "bottom field first";
}

std::string kind_text(const Kind& kind) {
  if (!has_field_order(kind.footage)) return footage_text(kind);
  return fmt::format("{}, {}", footage_text(kind),
                     scan_text(kind.is_bottom_first ? Scan::bottom_first : Scan::top_first));
}

std::string findings_text(const Findings& findings) {
  std::vector<std::string> parts;
  for (const auto& [kind, count] : findings.totals()) {
    parts.push_back(count == findings.frames() ? kind_text(kind)
                                               : fmt::format("{} {}", count, kind_text(kind)));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace headrace::deinterlace
