#pragma once

#include <string>
#include <vector>

#include "base/point.h"
#include "filters/beam/geometry/number_table.h"

namespace headrace::beam {

// The places in a table of x, y and perhaps z, in metres. `unit` is the user's word for the table's
// unit, or empty. Throws Error for a unit that is unknown, doubtful, or at odds with another.
std::vector<Point> places_in(const NumberTable& table, const std::string& unit);

}  // namespace headrace::beam
