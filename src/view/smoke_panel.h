#pragma once

#include <deque>

#include "filters/smoke/simulation.h"
#include "view/panel.h"

namespace headrace::view {

// A picture of each step, whatever the job writes. The page may stir the fluid.
class SmokePanel final : public Panel {
 public:
  // The simulation has a preview if there are pages.
  SmokePanel(Heading heading, smoke::Simulation& simulation)
      : Panel(std::move(heading)), simulation_(simulation) {}

  Exhibit begin(const StreamFormat& input, const StreamFormat& output, Json& facts) override;
  void follow() override;
  std::vector<Moment> moments(const Sight& /*sight*/) const override { return {Moment()}; }
  Subject subject(const Sight& /*sight*/, int64_t /*index*/) const override {
    return {{simulation_.draw_preview()}};
  }
  bool answer(std::string_view request, const Query& query, Reply& reply) override;

 private:
  smoke::Simulation& simulation_;
  std::mutex mutex_;
  std::deque<smoke::Stroke> strokes_;
};

}  // namespace headrace::view
