#include "view/picture_panels.h"

#include "filters/deinterlace/content/findings.h"

namespace headrace::view {

namespace {

Subject before_and_after(const Sight& sight, int64_t index, size_t result_stride) {
  const std::optional<int64_t> made_from = sight.results.info[index].made_from;
  return {{sight.input[made_from ? *made_from - sight.input.position() : index],
           sight.results.picture(index, result_stride)}};
}

}  // namespace

ContentPanel::ContentPanel(Heading heading, deinterlace::Findings* findings)
    : Panel(std::move(heading)), findings_(findings) {
  if (findings == nullptr) return;
  findings->also_tell([this](const deinterlace::Section& section) {
    note(section);
    ++sections_;
  });
}

Exhibit ContentPanel::begin(const StreamFormat& input, const StreamFormat& output, Json& facts) {
  facts["panel"] = "content";
  if (output.planes.empty()) return {{{as_video(input)}}};
  result_stride_ = output.frame_stride();
  return {{{as_video(input)}, {output}}};
}

void ContentPanel::note(const deinterlace::Section& section) {
  const std::optional<Scan> flag = section.wrong_flag();
  journal_.put(sections_, {{"start", seconds(section.start)},
                           {"end", seconds(section.end)},
                           {"footage", static_cast<int>(section.kind.footage)},
                           {"text", kind_text(section.kind)},
                           {"frames", section.frames},
                           {"cadence_breaks", section.cadence_breaks},
                           {"flagged", flag ? Json(deinterlace::scan_text(*flag)) : Json()}});
}

void ContentPanel::follow() {
  if (findings_ != nullptr && findings_->latest()) note(*findings_->latest());
}

std::vector<Moment> ContentPanel::moments(const Sight& sight) const {
  if (result_stride_) return Panel::moments(sight);
  return moments_of(
      sight.input.size(), [&](int64_t i) -> auto& { return sight.input.info(i); });
}

Subject ContentPanel::subject(const Sight& sight, int64_t index) const {
  if (!result_stride_) return {{sight.input[index]}};
  return before_and_after(sight, index, *result_stride_);
}

Exhibit ArrayPanel::begin(const StreamFormat& input, const StreamFormat& output, Json& facts) {
  facts["panel"] = "arrays";
  result_stride_ = output.frame_stride();
  return {{{input, true}, {output, true}}};
}

Subject ArrayPanel::subject(const Sight& sight, int64_t index) const {
  return before_and_after(sight, index, result_stride_);
}

}  // namespace headrace::view
