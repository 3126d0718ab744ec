#pragma once

#include <string>
#include <string_view>

namespace headrace::v2 {

struct OwnKernel {
  std::string name;
  std::string entry_point;
  std::string source;  // that every back end can compile
  size_t inputs = 0;
  size_t outputs = 0;
  size_t parameter_bytes = 0;
};

// From a program's text in the dialect. Throws UsageError if it has no such kernel.
OwnKernel complete_kernel(std::string_view text, std::string_view name, size_t parameter_bytes);

}  // namespace headrace::v2
