#pragma once

// Results that are a row for each frame, as CSV, NPY or HDF5.

#include "engine/table_layout.h"
#include "io/frames/frame_output.h"

namespace headrace::tables {

bool is_csv(const VideoOutputOptions& target);

// Claims the file. A pipe gets CSV unless the target has another format.
std::unique_ptr<Sink> open_table_output(const frames::OutputOptions& options, TableLayout layout);

}  // namespace headrace::tables
