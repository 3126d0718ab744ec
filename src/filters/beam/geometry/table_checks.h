#pragma once

#include "filters/beam/geometry/number_table.h"

namespace headrace::beam {

// Throws Error, with the line, for a table that could be read in two ways.
void refuse_ambiguous(const NumberTable& table, char separator);

}  // namespace headrace::beam
