#pragma once

#include <array>

#include "filters/deinterlace/content/kernels/parameters.h"

namespace headrace::deinterlace {

// Costs say how unlikely something is. They are integers, so that they add up the same everywhere.
constexpr int kBit = 8;

// What it costs to take two fields as one picture, and as two.
struct PairCosts {
  int together = 0;
  int apart = 0;
};

// What the votes on a frame say against each way to read it. Arrays are for top first, then bottom.
struct FrameCosts {
  PairCosts own;
  // Its first field and the field before it.
  std::array<PairCosts, 2> across;
  std::array<int, 2> order{};

  bool has_evidence() const;
  // For footage that is known to be film, whatever is laid over it.
  void forgive_unavoidable_combing();
};

// `next` is the following frame's evidence, or zeros. `blocks` is how many could vote.
FrameCosts weigh(const Evidence& evidence, const Evidence& next, int blocks);

}  // namespace headrace::deinterlace
