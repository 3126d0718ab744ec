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
  // By the file's name or the program's table, the input's channels, and whether it has gaps.
  std::map<std::tuple<std::string, const Array*, int, bool>, std::shared_ptr<const Array>> frames;
};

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
