#pragma once

#include "filters/deinterlace/options.h"
#include "filters/filter.h"

namespace headrace::deinterlace {

// A still opening says nothing of what it is, and a long cadence takes time to show. So this looks
// ahead, to set the options' `opening`, the cadences that are the input's own, and a `pace` to
// suit.
void survey_opening(Options& options, Passes& passes);

}  // namespace headrace::deinterlace
