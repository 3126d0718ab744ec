#pragma once

#include "engine/format.h"
#include "filters/deinterlace/content/kernels/parameters.h"
#include "filters/deinterlace/content/readings.h"

namespace headrace::deinterlace {

// The reader has learnt to doubt a few combed blocks, as tapes and codecs make them, and may be
// misled by drawn pictures. Where the signs are plain, this holds it to them.
// `next` is of the following frame, or zeros.
void heed_plain_signs(Likelihoods& likelihoods, const Evidence& evidence, const Evidence& next,
                      int blocks, Scan scan);

}  // namespace headrace::deinterlace
