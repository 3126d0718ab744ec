#pragma once

#include "engine/format.h"
#include "filters/deinterlace/content/kernels/parameters.h"
#include "support/bytes.h"

namespace headrace::reference {

using test::Bytes;

deinterlace::Evidence measure_fields(const Bytes& previous, const Bytes& picture,
                                     const StreamFormat& format);

Bytes weave_fields(const Bytes& top, const Bytes& bottom, const StreamFormat& format);

}  // namespace headrace::reference
