#include "view/smoke_panel.h"

namespace headrace::view {

Exhibit SmokePanel::begin(const StreamFormat& /*input*/, const StreamFormat& /*output*/,
                          Json& facts) {
  facts["panel"] = "smoke";
  return {{{simulation_.preview_format()}}};
}

void SmokePanel::follow() {
  const std::lock_guard lock(mutex_);
  for (const smoke::Stroke& stroke : strokes_) simulation_.stir(stroke);
  strokes_.clear();
}

bool SmokePanel::answer(std::string_view request, const Query& query, Reply& /*reply*/) {
  if (request != "POST stir") return false;
  // A long stroke is a row of dabs, about as far apart as they are wide.
  constexpr double kDabGap = 0.025;
  constexpr size_t kMaxStrokes = 128;
  const smoke::Stroke stroke{query.number("x", 0.0, 1.0), query.number("y", 0.0, 1.0),
                             query.number("across", -1.0, 1.0), query.number("down", -1.0, 1.0),
                             query.flag("smoke")};
  const int dabs = 1 + static_cast<int>(std::hypot(stroke.across, stroke.down) / kDabGap);
  const std::lock_guard lock(mutex_);
  for (int dab = 0; dab < dabs; ++dab) {
    const double across = stroke.across / dabs;
    const double down = stroke.down / dabs;
    strokes_.push_back(
        {stroke.x - dab * across, stroke.y - dab * down, across, down, stroke.adds_smoke});
    if (strokes_.size() > kMaxStrokes) strokes_.pop_front();
  }
  was_altered_ = true;
  return true;
}

}  // namespace headrace::view
