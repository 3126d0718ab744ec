#pragma once

#include <vector>

#include "filters/deinterlace/content/decider.h"

namespace headrace::deinterlace {

// Finds out whether a decider that started in the middle of a stream has caught up with one that
// saw it all. Its rivals each start out certain of one state. Once the pictures have brought them
// all to the decider's own condition, what came before no longer matters.
class Rivals {
 public:
  // After the decider has done the same.
  void restart(int blocks);
  void add(const Observation& observation, const Decider& decider);
  void end();

  bool have_agreed() const { return have_agreed_; }

 private:
  int observed_ = 0;
  std::vector<Decider> rivals_;
  bool have_agreed_ = false;
};

}  // namespace headrace::deinterlace
