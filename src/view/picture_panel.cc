#include "filters/deinterlace/content/findings.h"
#include "view/panel.h"

namespace headrace::view {
namespace {

// The input, the result if there is one, and any sections that deinterlacing has found. Arrays are
// shown as their values.
class PicturePanel final : public Panel {
 public:
  // `findings` may be null.
  PicturePanel(Heading heading, bool is_arrays, deinterlace::Findings* findings)
      : Panel(std::move(heading)), is_arrays_(is_arrays), findings_(findings) {
    if (findings == nullptr) return;
    findings->also_tell([this](const deinterlace::Section& section) {
      note(section);
      ++sections_;
    });
  }

  Exhibit begin(const StreamFormat& input, const StreamFormat& output, Json& facts) override {
    facts["panel"] = is_arrays_ ? "arrays" : "content";
    if (output.planes.empty()) return {{{as_video(input)}}};
    result_stride_ = output.frame_stride();
    return {{{is_arrays_ ? input : as_video(input), is_arrays_}, {output, is_arrays_}}};
  }

  void follow() override {
    if (findings_ != nullptr && findings_->latest()) note(*findings_->latest());
  }

  std::vector<Moment> moments(const Sight& sight) const override {
    if (result_stride_) return Panel::moments(sight);
    return moments_of(
        sight.input.size(), [&](int64_t i) -> auto& { return sight.input.info(i); });
  }

  Subject subject(const Sight& sight, int64_t index) const override {
    if (!result_stride_) return {{sight.input[index]}};
    const std::optional<int64_t> made_from = sight.results.info[index].made_from;
    return {{sight.input[made_from ? *made_from - sight.input.position() : index],
             sight.results.picture(index, *result_stride_)}};
  }

 private:
  void note(const deinterlace::Section& section) {
    const std::optional<Scan> flag = section.wrong_flag();
    journal_.put(sections_, {{"start", seconds(section.start)},
                             {"end", seconds(section.end)},
                             {"footage", static_cast<int>(section.kind.footage)},
                             {"text", kind_text(section.kind)},
                             {"frames", section.frames},
                             {"cadence_breaks", section.cadence_breaks},
                             {"flagged", flag ? Json(deinterlace::scan_text(*flag)) : Json()}});
  }

  const bool is_arrays_;
  const deinterlace::Findings* findings_;
  int64_t sections_ = 0;  // that have ended
  std::optional<size_t> result_stride_;
};

}  // namespace

std::shared_ptr<Panel> picture_panel(const graph::Showing& showing) {
  const StreamFormat& output = showing.plans.back().output;
  const bool is_arrays = !output.video && !output.planes.empty();
  for (const Plan& plan : showing.plans) {
    const auto* findings = std::any_cast<deinterlace::Findings*>(&plan.exhibit);
    if (findings != nullptr && !is_arrays)
      return std::make_shared<PicturePanel>(heading_of(showing), false, *findings);
  }
  return std::make_shared<PicturePanel>(heading_of(showing), is_arrays, nullptr);
}

}  // namespace headrace::view
