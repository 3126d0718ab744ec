#pragma once

// The lines, each after a #, in which Pilatus and Eiger detectors describe a CBF or TIFF frame.

#include <optional>
#include <string_view>

#include "engine/format.h"

namespace headrace::frames {

struct DectrisHeader {
  bool names_detector = false;  // which marks the gaps between its modules, and its bad pixels
  std::optional<PixelSize> pixel_size;
};

DectrisHeader read_dectris_header(std::string_view text);

}  // namespace headrace::frames
