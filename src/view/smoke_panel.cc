#include <deque>

#include "filters/smoke/simulation.h"
#include "view/panel.h"

namespace headrace::view {
namespace {

// A picture of each step, whatever the job writes. The page may stir the fluid.
class SmokePanel final : public Panel {
 public:
  // The simulation has a preview if there are pages.
  SmokePanel(Heading heading, smoke::Simulation& simulation)
      : Panel(std::move(heading)), simulation_(simulation) {}

  Exhibit begin(const StreamFormat& /*input*/, const StreamFormat& /*output*/,
                Json& facts) override {
    facts["panel"] = "smoke";
    return {{{simulation_.preview_format()}}};
  }

  void follow() override {
    const std::lock_guard lock(mutex_);
    for (const smoke::Stroke& stroke : strokes_) simulation_.stir(stroke);
    strokes_.clear();
  }

  std::vector<Moment> moments(const Sight& /*sight*/) const override { return {Moment()}; }
  Subject subject(const Sight& /*sight*/, int64_t /*index*/) const override {
    return {{simulation_.draw_preview()}};
  }

  bool answer(std::string_view request, const Query& query, Reply& /*reply*/) override {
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

 private:
  smoke::Simulation& simulation_;
  std::mutex mutex_;
  std::deque<smoke::Stroke> strokes_;
};

}  // namespace

std::shared_ptr<Panel> smoke_panel(const graph::Showing& showing, size_t filter) {
  const Plan& plan = showing.plans[filter];
  const auto* simulation = std::any_cast<smoke::Simulation*>(&plan.exhibit);
  if (simulation == nullptr) return nullptr;
  return std::make_shared<SmokePanel>(
      Heading{showing.job, showing.input, "steps", 1, plan.output.rate}, **simulation);
}

}  // namespace headrace::view
