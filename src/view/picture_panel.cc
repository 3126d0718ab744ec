#include "filters/deinterlace/content/findings.h"
#include "view/originals.h"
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

  // For a chain that keeps to video: the result is shown with that part of the chain's own input.
  // A lone operator still has that in hand.
  void compare_with_input(const headrace::Framing& part, bool has_several_operators) {
    part_ = part;
    if (has_several_operators) originals_ = std::make_unique<Originals>();
  }

  Operator* first_operator() override { return originals_.get(); }

  Exhibit begin(const StreamFormat& input, const StreamFormat& output, Json& facts) override {
    facts["panel"] = is_arrays_ ? "arrays" : "content";
    facts["has_content"] = findings_ != nullptr;
    if (output.planes.empty()) return {{{as_video(input)}}};
    result_stride_ = output.frame_stride();
    const StreamFormat& before = originals_ ? originals_->format() : input;
    return {{{is_arrays_ ? before : as_video(before), is_arrays_, part_}, {output, is_arrays_}}};
  }

  void follow() override {
    if (findings_ != nullptr && findings_->latest()) note(*findings_->latest());
  }

  std::vector<Moment> moments(const Sight& sight) const override {
    if (originals_ && sight.results.count > 0) originals_->forget_before(sight.results.info[0]);
    if (result_stride_) return Panel::moments(sight);
    return moments_of(
        sight.input.size(), [&](int64_t i) -> auto& { return sight.input.info(i); });
  }

  Subject subject(const Sight& sight, int64_t index) const override {
    if (!result_stride_) return {{sight.input[index]}};
    const FrameInfo& info = sight.results.info[index];
    const Address result = sight.results.picture(index, *result_stride_);
    if (originals_) return {{originals_->source_of(info), result}};
    return {
        {sight.input[info.made_from ? *info.made_from - sight.input.position() : index], result}};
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
  headrace::Framing part_;
  std::unique_ptr<Originals> originals_;
};

}  // namespace

std::shared_ptr<Panel> picture_panel(const graph::Showing& showing) {
  const StreamFormat& output = showing.plans.back().output;
  const bool is_arrays = !output.video && !output.planes.empty();
  deinterlace::Findings* findings = nullptr;
  headrace::Framing part;
  size_t operators = 0;
  bool keeps_to_video = showing.is_of_video;
  for (const Plan& plan : showing.plans) {
    const auto* found = std::any_cast<deinterlace::Findings*>(&plan.exhibit);
    if (found != nullptr && findings == nullptr && !is_arrays) findings = *found;
    part = part.then(plan.framing);
    operators += plan.operators.size();
    keeps_to_video = keeps_to_video && plan.output.video;
  }
  auto panel = std::make_shared<PicturePanel>(heading_of(showing), is_arrays, findings);
  if (keeps_to_video) panel->compare_with_input(part, operators > 1);
  return panel;
}

}  // namespace headrace::view
