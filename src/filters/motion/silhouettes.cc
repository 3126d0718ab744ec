#include "filters/motion/silhouettes.h"

#include <algorithm>

namespace headrace::motion {
namespace {

// Lengths go by the picture's height, as those of people do.
class Hints {
 public:
  Hints(const uint16_t* planes, const Layout& layout) : planes_(planes), layout_(layout) {}

  BitPlane operator[](int plane) const {
    const size_t words = static_cast<size_t>(layout_.columns) * layout_.bands;
    return {{planes_ + plane * words, words}, layout_.columns};
  }
  int share_of_height(int parts) const { return layout_.height / parts; }

 private:
  const uint16_t* planes_;
  Layout layout_;
};

// Shade is part of an object if it is tall, or has something else of it above or below, or at both
// its ends.
BitPlane without_shadows(const BitPlane& objects, const Hints& hints) {
  constexpr int kLeastSolidRows = 4;
  const int reach = hints.share_of_height(5);
  const BitPlane columns = objects.transposed();
  const BitPlane solid = (objects & ~hints[kShadeHint]).transposed().opened(kLeastSolidRows);
  return (columns.runs_with(solid) | columns.opened(reach)).transposed().closed(reach, objects);
}

// A gap is filled if it differs faintly from the background, or has the object on all four sides.
BitPlane without_holes(const BitPlane& objects, const Hints& hints) {
  const int reach = hints.share_of_height(8);
  const BitPlane faint = hints[kFaintHint];
  const BitPlane joined = objects.closed(reach, faint) |
                          objects.transposed().closed(reach, faint.transposed()).transposed();
  return joined.closed(reach) & joined.transposed().closed(reach).transposed();
}

// What lies between upright edges that have swayed.
BitPlane between_sides(const BitPlane& swayed, const Hints& hints) {
  constexpr int kLongestBreak = 6;
  constexpr int kShortestSide = 4;
  constexpr int kNarrowest = 5;
  const BitPlane sides =
      swayed.transposed().closed(kLongestBreak).opened(kShortestSide).transposed();
  const BitPlane columns = sides.closed(hints.share_of_height(5)).transposed();
  return columns.closed(hints.share_of_height(8))
      .opened(hints.share_of_height(16))
      .transposed()
      .opened(kNarrowest);
}

// People who have stood since the model was learned, and are in it.
BitPlane standing_figures(const Hints& hints) {
  const BitPlane lighter = hints[kLighterHint];
  BitPlane swayed = lighter | hints[kDarkerHint];
  if (swayed.is_empty()) return swayed;
  const BitPlane edges = hints[kEdgeHint];
  const BitPlane flutter = hints[kFlutterHint];
  const auto is_figure = [&](Box box) {
    if (box.height < hints.share_of_height(8) || 5 * box.height < 6 * box.width ||
        box.height >= 10 * box.width)
      return false;
    const int64_t all = swayed.count_in(box);
    const int64_t light = lighter.count_in(box);
    // A change of light goes one way, and touches few of the edges.
    if (5 * std::min(light, all - light) < all || 10 * all < 3 * edges.count_in(box)) return false;
    // Branches, and a camera that creeps, move the edges on either side too.
    const Box wider{box.left - box.width, box.top, 3 * box.width, box.height};
    return flutter.count_in(wider) <= all && 5 * swayed.count_in(wider) <= 8 * all;
  };
  BitPlane figures = between_sides(swayed, hints);
  for (const Box box : figures.shapes()) {
    if (!is_figure(box)) figures.clear(box);
  }
  return figures;
}

}  // namespace

BitPlane silhouettes(const uint16_t* planes, const Layout& layout) {
  const Hints hints(planes, layout);
  BitPlane objects = hints[kObjectsOfMask];
  if (!objects.is_empty()) objects = without_holes(without_shadows(objects, hints), hints);
  return (objects | standing_figures(hints)) & hints[kWatchedHint];
}

}  // namespace headrace::motion
