#pragma once

#include "io/audio/recording.h"

namespace headrace::audio {

// HDF5 with /time_data. Errors do not name the file.
std::unique_ptr<Recording> open_acoular(const std::string& path, const IoContext& context);

}  // namespace headrace::audio
