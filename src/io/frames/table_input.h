#pragma once

// Tables that stand for one frame, as darks and flats do. frame_input.h has load_table().

#include <memory>
#include <string>
#include <vector>

#include "engine/array.h"
#include "io/context.h"

namespace headrace::frames {

// Both give (rows, columns), or (channels, rows, columns) if the table has the channels of `input`.
// A stack gives its mean in float64, with a note. They throw Error if any of it is damaged.

// It streams the file. If `input` has gaps, the file's own are left out of the mean.
std::shared_ptr<const Array> load_mean_frame(const std::string& name, const StreamFormat& input,
                                             const IoContext& context);
std::shared_ptr<const Array> mean_frame(std::shared_ptr<const Array> table,
                                        const StreamFormat& input, const IoContext& context);

bool is_piped_table(const std::string& name);

// The files of a pattern, a numbered name or a folder. Any other name stands for itself.
std::vector<std::string> files_of_table(const std::string& name);

}  // namespace headrace::frames
