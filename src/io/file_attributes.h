#pragma once

// Extended attributes. A file system may lack them, and then these do nothing.

#include <string>
#include <vector>

namespace headrace {

// Notes on an output, as a hash, which file it was made from. So running a job again can be told
// from leaving out its output.
void mark_as_result(int descriptor, const std::string& input);
bool is_result_of(const std::vector<std::string>& inputs, const std::string& file);

// Access control lists are among them.
void copy_attributes(int from, int to);

}  // namespace headrace
