#pragma once

#include <string>
#include <vector>

#include "base/point.h"
#include "filters/environment.h"

namespace headrace::beam {

constexpr int kMaxChannels = 256;

// In channel order. `file` is Acoular's XML, a table of x, y and z, or one of the presets
// line:COUNT:SPACING, circle:COUNT:RADIUS, grid:COLUMNSxROWS:SPACING and respeaker. `unit` is that
// of a file or a table, such as "mm"; without one it is what the file says, or else metres.
std::vector<Point> load_microphones(const OptionFile& file, FileReader& reader, Notices& notices,
                                    const std::string& unit = "");

// A factor for each microphone's samples, from Acoular's XML or a list.
std::vector<double> load_calibration(const OptionFile& file, FileReader& reader);

}  // namespace headrace::beam
