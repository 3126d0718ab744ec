#pragma once

#include "engine/format.h"

namespace headrace::pictures {

// Whether a plane is all snow or all one level, inside any blanking. `unit` is one 8-bit level.
template <class Sample>
bool is_featureless(const Sample* samples, Plane size, double unit);

}  // namespace headrace::pictures
