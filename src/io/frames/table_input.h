#pragma once

// Tables that stand for one frame, as darks and flats do. frame_input.h has load_table().

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "engine/array.h"
#include "io/context.h"

namespace headrace::frames {

// The tables that a job has read.
struct HeldTables {
  // By the file's name, and whether its colours were taken.
  std::map<std::pair<std::string, bool>, std::shared_ptr<const Array>> whole;
  // By the file's name or the program's table, and the input's channels.
  std::map<std::tuple<std::string, const Array*, int>, std::shared_ptr<const Array>> frames;
};

// Both give (rows, columns), or (channels, rows, columns) if the table has the channels of `input`.
// A stack gives its mean in float64, with a note. They throw Error if any of it is damaged.

// It streams the file. With `marks_gaps` a detector's gaps are left out, and are NaN if no frame
// has the pixel. Where the job does not say, they are for a stack, whose mean they would spoil.
std::shared_ptr<const Array> load_mean_frame(const std::string& name, const StreamFormat& input,
                                             std::optional<bool> marks_gaps,
                                             const IoContext& context);
std::shared_ptr<const Array> mean_frame(std::shared_ptr<const Array> table,
                                        const StreamFormat& input, const IoContext& context);

bool is_piped_table(const std::string& name);

// The files of a pattern, a numbered name or a folder. Any other name stands for itself.
std::vector<std::string> files_of_table(const std::string& name);

}  // namespace headrace::frames
