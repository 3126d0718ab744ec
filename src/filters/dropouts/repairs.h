#pragma once

#include "filters/dropouts/judge.h"

namespace headrace::dropouts {

// What mends a frame's dropouts, in all its planes but alpha. No two repairs overlap.
std::vector<Repair> plan_repairs(const std::vector<Dropout>& dropouts, const StreamFormat& format,
                                 const PictureLayout& layout, Scan scan);

}  // namespace headrace::dropouts
