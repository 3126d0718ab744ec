#pragma once

#include "filters/filter.h"

namespace headrace::graph {

std::span<const FilterDescriptor* const> all_filters();
// A dash or an underscore may stand for a blank. Throws UsageError if there is no such filter.
const FilterDescriptor& find_filter(std::string name);

// Adds a filter's own options, and those that it takes for a precursor.
void declare_options(const FilterDescriptor& descriptor, Filter& filter, OptionTable& options);

std::string_view media_name(Media media);

// As docs/filters.md describes it. Each has its own options, and those of a job of it alone.
std::string filters_json(std::span<const FilterDescriptor* const> filters);

}  // namespace headrace::graph
