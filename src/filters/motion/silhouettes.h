#pragma once

#include "filters/motion/bit_plane.h"
#include "filters/motion/kernels/parameters.h"

namespace headrace::motion {

// Finishes a frame's mask, from the kPlanesOfMask planes that the kernels wrote: takes cast shadows
// off the objects, fills their holes, and adds people who stand and sway.
BitPlane silhouettes(const uint16_t* planes, const Layout& layout);

}  // namespace headrace::motion
