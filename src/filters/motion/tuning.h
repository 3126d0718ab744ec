#pragma once

#include "filters/motion/detector.h"
#include "filters/motion/events.h"

namespace headrace::motion {

// The options that say what counts as an object, and as an event.
void declare_detection(OptionTable& options, DetectorOptions& detector, EventRules& rules);

}  // namespace headrace::motion
