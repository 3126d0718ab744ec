#pragma once

#include <string>
#include <string_view>

#include "base/regions.h"
#include "io/context.h"

namespace headrace {

// Pairs of pixel numbers, as in "10,20 300,20 300,200". Two pairs are a rectangle's opposite
// corners. Throws UsageError, which starts with the region's name.
Region parse_region(std::string_view text, std::string name, bool is_ignored);

// The JSON file that docs/motion.md describes.
Regions read_regions(const std::string& path, const IoContext& context);

}  // namespace headrace
