#pragma once

// Lets a filter of arrays give video in colour.
//
// It gets each frame as channels of f32 at the luma's size: R, G and B; or Y, Y + Cb and Y + Cr,
// with neutral chroma as 0; and then any alpha. Luma is thus the filter's own result, grey stays
// grey, and whatever moves, blurs or scales the picture does the same to its colours.

#include "filters/arrays/result_options.h"
#include "filters/filter.h"

namespace headrace::arrays {

// Whether the results are to be video like the input. If not, it notes which plane is read.
bool keeps_video(const FilterInput& input, const ResultOptions& result,
                 const Environment& environment);

void warn_if_interlaced(const FilterInput& input, std::string_view mover);

StreamFormat channels_of(const StreamFormat& video);

// The plan's operators take channels_of(video), and give f32.
void wrap_in_channels(Plan& plan, const StreamFormat& video);
// Its one operator reads the first plane, and gives f32 of that size. The other planes are kept.
void wrap_in_luma(Plan& plan, const StreamFormat& video);

}  // namespace headrace::arrays
