#pragma once

// Plain scalar deinterlacers. They share no code with the kernels.

#include <vector>

#include "engine/format.h"
#include "filters/deinterlace/options.h"
#include "support/bytes.h"

namespace headrace::reference {

// The frames made from frame `index` of a sequence: two at field rate, one at frame rate.
std::vector<test::Bytes> deinterlace_frame(const std::vector<test::Bytes>& sequence, size_t index,
                                           bool top_first, const StreamFormat& format,
                                           const deinterlace::Options& options);

}  // namespace headrace::reference
