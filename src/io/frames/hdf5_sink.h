#pragma once

#include <memory>

#include "base/names.h"
#include "engine/sink.h"
#include "io/frames/array_file.h"
#include "io/output_file.h"

namespace headrace::frames {

// With a dataset's name, it adds that to the file. Without, the file is new and holds /data.
std::unique_ptr<Sink> make_hdf5_sink(const DatasetName& name, const OutputPolicy& policy,
                                     ArrayFile array);

}  // namespace headrace::frames
