#pragma once

#include "filters/beam/acoustics.h"
#include "filters/options.h"

namespace headrace::beam {

// The options that say where beams point.
class Aims {
 public:
  void declare(OptionTable& options);

  bool is_given() const { return !azimuths_.empty() || !points_.empty(); }
  void point_ahead() { azimuths_ = {0}; }
  // Throws UsageError unless they give one target for each beam.
  std::vector<Target> targets() const;
  // With new values for some of the options. An angle that is not given stays as it is.
  Aims with(const Settings& settings) const;

 private:
  std::vector<double> azimuths_;
  std::vector<double> elevations_;
  std::vector<Target> points_;
};

}  // namespace headrace::beam
