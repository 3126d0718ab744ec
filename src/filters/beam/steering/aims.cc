#include "filters/beam/steering/aims.h"

#include "filters/beam/geometry/microphones.h"
#include "filters/beam/listening.h"

namespace headrace::beam {

void Aims::declare(OptionTable& options) {
  const auto angles = [&](const char* name, std::vector<double>& all, const char* help) -> Option& {
    const auto add = [&all](const Setting& given) {
      std::ranges::copy(given.numbers(1, SIZE_MAX, "degrees, as in 45 or 0,90,180"),
                        std::back_inserter(all));
    };
    return declare_lists(options, name, "DEG", help, add);
  };
  angles("azimuth", azimuths_, "Counter-clockwise from +x; a list makes a channel for each");
  angles("elevation", elevations_, "Above the x-y plane").by_default("0");
  const auto add_point = [this](const Setting& given) {
    const std::vector<double> place = given.numbers(3, 3, "X,Y,Z in metres");
    points_.push_back({{place[0], place[1], place[2]}});
  };
  declare_lists(options, "point", "X,Y,Z", "A focus, in metres", add_point);
}

std::vector<Target> Aims::targets() const {
  if (azimuths_.empty() == points_.empty())
    throw UsageError("give either --azimuth DEG or --point X,Y,Z, or else --follow");
  if (elevations_.size() > 1 ? elevations_.size() != azimuths_.size()
                             : elevations_.size() > azimuths_.size()) {
    throw UsageError("there are {} elevations for {} azimuths; give one for all, or one for each",
                     elevations_.size(), azimuths_.size());
  }
  std::vector<Target> targets = points_;
  for (size_t i = 0; i < azimuths_.size(); ++i) {
    const double elevation = elevations_.empty() ? 0 : elevations_[i % elevations_.size()];
    targets.push_back(far_target(azimuths_[i], elevation));
  }
  if (targets.size() > kMaxChannels)
    throw UsageError("there are {} beams, and the limit is {}", targets.size(), kMaxChannels);
  return targets;
}

Aims Aims::with(const Settings& settings) const {
  Aims next;
  OptionTable options;
  next.declare(options);
  for (const Setting& setting : settings) {
    Option* option = options.find(setting.option);
    if (option == nullptr) {
      throw UsageError("{} cannot change while it runs; --azimuth, --elevation and --point can",
                       setting.flag());
    }
    option->given.push_back(setting);
  }
  options.apply();
  if (!next.points_.empty()) return next;
  if (next.azimuths_.empty()) next.azimuths_ = azimuths_;
  // A new count of beams is refused for that, and not for the old elevations.
  if (next.elevations_.empty() && next.azimuths_.size() == azimuths_.size())
    next.elevations_ = elevations_;
  return next;
}

}  // namespace headrace::beam
