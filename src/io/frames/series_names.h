#pragma once

// Names that differ only in their numbers, as the files of a scan do.

#include <optional>
#include <string>
#include <vector>

namespace headrace::frames {

// As people count: f_9 before f_10, tilt_-20 before tilt_-10, and img-8 before img-9. Throws Error
// if the order depends on whether a point is a decimal one.
void sort_by_number(std::vector<std::string>& files);

bool are_of_one_series(const std::string& a, const std::string& b);

// A warning, if the numbers of the files, which are in order, skip some of their usual steps.
std::optional<std::string> find_holes(const std::vector<std::string>& files);

}  // namespace headrace::frames
