#include "filters/filter.h"

#include "filters/crop/border_finder.h"

namespace headrace::pictures {
namespace {

std::optional<Edges> read_edges(const Setting& given) {
  if (lower_case(given.text()) == "auto") return std::nullopt;
  const std::vector<double> sides =
      given.whole_numbers(4, kMaxPictureSide, "auto, or four whole numbers: LEFT,TOP,RIGHT,BOTTOM");
  const auto side = [&](size_t index) { return static_cast<int>(sides[index]); };
  return Edges{side(0), side(1), side(2), side(3)};
}

Plane turned(Plane size, const Orientation& orientation) {
  return orientation.swaps_sides() ? Plane{size.rows, size.columns} : size;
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
             "The pixels to take from the left, top, right and bottom; auto finds black borders "
             "and head-switching noise")
        .shown_as("L,T,R,B|auto")
        .by_default("auto")
        .suggest({"auto"});
    options.add("for-size", Option::Type::sides, only_size_, &Setting::picture_size,
                "If the size changes, crop only the pictures of this one");
    options.choice("aspect", shape_,
                   {{"keep", FrameShape::as_stated},
                    {"auto", FrameShape::by_standard},
                    {"4:3", FrameShape::four_by_three},
                    {"16:9", FrameShape::sixteen_by_nine}},
                   "The shape of the uncropped frame; auto follows BT.601 for SD");
  }

  bool needs_analysis() const override { return !edges_; }

  void analyse(const FilterInput& input, Passes& passes) override {
    constexpr int kPlaces = 24;
    BorderFinder finder(!input.can_read_twice);
    if (!passes.over_samples(finder, kPlaces)) {
      throw UsageError(
          "the search for borders must look ahead, and cannot in frames that are pushed; give the "
          "edges");
    }
    found_ = finder.borders();
    const auto has_bars = [](const auto& entry) { return entry.second.has_bars; };
    if (input.can_read_twice && std::ranges::any_of(*found_, has_bars)) {
      // A few subtitles or a scene of another shape may lie in them.
      constexpr size_t kSamplesToSearch = 50'000'000;
      const size_t places = kSamplesToSearch / input.format.planes.front().samples();
      passes.over_samples(finder, static_cast<int>(std::clamp<size_t>(places, 32, 128)));
      found_ = finder.borders();
    }
    const Edges edges = choice(input)(as_video(input.format).video->layout);
    const char* scope = input.can_read_twice ? "" : " in the first second";
    input.notices.note(edges == Edges{}
                           ? fmt::format("found no borders{}, so nothing is cropped", scope)
                           : fmt::format("found borders{}: --edges {}", scope,
                                         reordered(edges, input.orientation, false).text()));
  }

  Plan plan(const FilterInput& input) override {
    const StreamFormat from = as_video(input.format);
    const Edges edges = choice(input)(from.video->layout);
    // What was turned was not made for television.
    const bool is_turned = input.orientation.swaps_sides();
    if (is_turned && shape_ != FrameShape::as_stated && shape_ != FrameShape::by_standard)
      throw UsageError("--aspect is for upright pictures, and these are turned");
    // If the first pictures' square pixels are believed, so are those of later sizes.
    const Rational stated = from.video->pixel_aspect;
    const bool is_square = shape_ == FrameShape::by_standard && stated == Rational{1, 1} &&
                           pixel_aspect_for(*from.video, shape_) == stated;
    const FrameShape shape =
        is_square || (is_turned && stated.numerator > 0) ? FrameShape::as_stated : shape_;

    Plan plan{.output = cropped(from, edges, shape)};
    plan.workload.cpu_seconds_per_frame = static_cast<double>(plan.output.frame_bytes()) / 1e10;
    plan.is_size_a_guess = needs_analysis();
    const Plane size = from.planes.front();
    const auto share = [](int part, int whole) { return static_cast<double>(part) / whole; };
    plan.framing = {share(edges.left, size.columns), share(edges.top, size.rows),
                    share(plan.output.planes[0].columns, size.columns),
                    share(plan.output.planes[0].rows, size.rows)};
    const Edges shown = reordered(edges, input.orientation, false);
    plan.finding = finding(shown, size, input);
    if (borders_of(size) != nullptr && found_->size() == 1) {
      const Plane seen = turned(size, input.orientation);
      plan.settled = {{"edges", shown.text()}};
      if (edges != Edges{})
        plan.settled.push_back({"for-size", fmt::format("{}x{}", seen.columns, seen.rows)});
    }
    plan.add(std::make_unique<Cropper>(choice(input), input.makes_preroll, shape));
    return plan;
  }

 private:
  const Borders* borders_of(Plane size) const {
    const std::pair key(size.columns, size.rows);
    return found_ && found_->contains(key) ? &found_->at(key) : nullptr;
  }

  std::string finding(Edges shown, Plane size, const FilterInput& input) const {
    std::string text = shown != Edges{}
                           ? fmt::format("{} left, {} top, {} right, {} bottom", shown.left,
                                         shown.top, shown.right, shown.bottom)
                       : edges_ ? "not cropped"
                                : "none";
    const Borders* borders = borders_of(size);
    if (borders == nullptr) return text;
    if (borders->has_head_switching) text += ", with head-switching noise";
    if (!input.can_read_twice) text += ", in the first second";
    if (borders->doubts_bars) text += "; what is black there may be a dark scene, and stays";
    return text;
  }

  // The filter outlives its operators.
  Cropper::Choice choice(const FilterInput& input) const {
    return [this, input](const PictureLayout& layout) {
      const Plane size{layout.width, layout.height};
      if (only_size_ && turned(*only_size_, input.orientation) != size) {
        input.notices.warn(fmt::format("the {}x{} pictures stay whole, as --for-size names others",
                                       size.columns, size.rows));
        return Edges{};
      }
      if (edges_) return reordered(*edges_, input.orientation, true);
      const Borders* borders = borders_of(size);
      const Edges edges =
          borders != nullptr ? borders->edges_for(layout, input.is_progressive) : Edges{};
      if (found_ && borders == nullptr) {
        input.notices.warn(
            fmt::format("the search for borders saw no {}x{} pictures, so they stay whole",
                        size.columns, size.rows));
      } else if (edges != Edges{} && size != input.format.planes.front()) {
        input.notices.note(fmt::format("the {}x{} pictures lose the edges {}", size.columns,
                                       size.rows, edges.text()));
      }
      return edges;
    };
  }

  std::optional<Edges> edges_;  // none: auto
  std::optional<Plane> only_size_;
  FrameShape shape_ = FrameShape::as_stated;
  std::optional<BorderFinder::BySize> found_;
};

}  // namespace
}  // namespace headrace::pictures

namespace headrace::filters {

extern const FilterDescriptor kCrop{.name = "crop",
                                    .help = "Cut borders or given edges off video",
                                    .make = make_filter<pictures::CropFilter>,
                                    .examples =
                                        "Examples:\n"
                                        "  headrace crop film.vob out.mkv\n"
                                        "  headrace crop tape.avi out.mkv --edges 8,0,8,12"};

}  // namespace headrace::filters
