#pragma once

#include <vector>

#include "filters/deinterlace/content/frame_class.h"
#include "filters/deinterlace/options.h"

namespace headrace::deinterlace {

enum class Rarity { usual, common, known, rare };

struct Candidate {
  Kind kind;
  Rarity rarity = Rarity::usual;
};

// What footage of `rate` frames a second is searched for. Throws UsageError if the options ask for
// what it cannot be.
std::vector<Candidate> candidates_for(Rational rate, const Options& options);

// Whether they are one rate but for NTSC's 0.1%.
bool is_near(Rational a, Rational b);

}  // namespace headrace::deinterlace
