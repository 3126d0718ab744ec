#include "filters/filter.h"

#include <cmath>

#include "filters/crop/border_finder.h"

namespace headrace::pictures {
namespace {

std::optional<Edges> read_edges(const Setting& given) {
  if (lower_case(given.text()) == "auto") return std::nullopt;
  constexpr std::string_view kForm = "auto, or four whole numbers: LEFT,TOP,RIGHT,BOTTOM";
  std::vector<int> sides;
  for (const double side : given.numbers(4, 4, kForm)) {
    if (side < 0 || side > kMaxPictureSide || side != std::floor(side)) given.refuse(kForm);
    sides.push_back(static_cast<int>(side));
  }
  return Edges{sides[0], sides[1], sides[2], sides[3]};
}

// Users name edges as players show them.
Edges reordered(Edges edges, const Orientation& orientation, bool to_stored) {
  const std::array from{edges.left, edges.top, edges.right, edges.bottom};
  std::array<int, 4> to{};
  for (int shown = 0; shown < 4; ++shown) {
    const int stored = orientation.stored_edges[shown];
    to[to_stored ? stored : shown] = from[to_stored ? shown : stored];
  }
  return {to[0], to[1], to[2], to[3]};
}

class CropFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    options
        .add("edges", Option::Type::numbers, edges_, read_edges,
             "The pixels to take from the left, top, right and bottom; auto finds black borders")
        .shown_as("L,T,R,B|auto")
        .by_default("auto")
        .suggest({"auto"});
  }

  bool needs_analysis() const override { return !edges_; }

  void analyse(const FilterInput& input, Passes& passes) override {
    auto finder = std::make_shared<BorderFinder>();
    if (!passes.over_samples(*finder)) {
      throw UsageError(
          "--edges auto must look ahead, and cannot in frames that are pushed; give the edges");
    }
    finder_ = std::move(finder);
    const Edges found = choice(input)(as_video(input.format).video->layout);
    const char* scope = input.can_read_twice ? "" : " in the first second";
    input.notices.note(found == Edges{}
                           ? fmt::format("found no black borders{}, so nothing is cropped", scope)
                           : fmt::format("found black borders{}: --edges {}", scope,
                                         reordered(found, input.orientation, false).text()));
  }

  Plan plan(const FilterInput& input) override {
    const StreamFormat from = as_video(input.format);
    Plan plan{.output = cropped(from, choice(input)(from.video->layout))};
    plan.workload.cpu_seconds_per_frame = static_cast<double>(plan.output.frame_bytes()) / 1e10;
    plan.is_size_a_guess = needs_analysis();
    plan.add(std::make_unique<Cropper>(choice(input), input.makes_preroll));
    return plan;
  }

 private:
  Cropper::Choice choice(const FilterInput& input) const {
    std::optional<Edges> edges = edges_;
    if (edges) edges = reordered(*edges, input.orientation, true);
    return [edges, finder = finder_, first = input.format.planes.front(),
            &notices = input.notices](const PictureLayout& layout) {
      const std::optional<Edges> found = finder ? finder->edges_for(layout) : edges;
      if (finder && !found) {
        notices.warn(fmt::format("the search for borders saw no {}x{} pictures, so they stay whole",
                                 layout.width, layout.height));
      } else if (finder && first != Plane{layout.width, layout.height}) {
        notices.note(fmt::format("the {}x{} pictures lose the edges {}", layout.width,
                                 layout.height, found.value_or(Edges{}).text()));
      }
      return found.value_or(Edges{});
    };
  }

  std::optional<Edges> edges_;  // none: auto
  std::shared_ptr<const BorderFinder> finder_;
};

}  // namespace
}  // namespace headrace::pictures

namespace headrace::filters {

extern const FilterDescriptor kCrop{.name = "crop",
                                    .help = "Cut black borders or given edges off video",
                                    .make = make_filter<pictures::CropFilter>,
                                    .examples =
                                        "Examples:\n"
                                        "  headrace crop film.vob out.mkv\n"
                                        "  headrace crop tape.avi out.mkv --edges 8,0,8,12"};

}  // namespace headrace::filters
