#include "filters/deinterlace/content/rivals.h"

namespace headrace::deinterlace {

void Rivals::restart(int blocks) {
  for (Decider& rival : rivals_) rival.restart(blocks);
}

void Rivals::add(const Observation& observation, const Decider& decider) {
  // The first frame had no frame before it to be measured against. By now that has been weighed.
  constexpr int kFramesToStart = 2;
  if (observed_ < kFramesToStart) {
    if (++observed_ == kFramesToStart) rivals_ = decider.in_each_state();
    return;
  }
  std::deque<Reading> unused;
  for (Decider& rival : rivals_) rival.add(observation, unused);
  std::erase_if(rivals_, [&](const Decider& rival) { return rival.will_agree_with(decider); });
  have_agreed_ = rivals_.empty();
}

void Rivals::end() {
  std::deque<Reading> unused;
  for (Decider& rival : rivals_) rival.end(unused);
}

}  // namespace headrace::deinterlace
