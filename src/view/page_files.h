#pragma once

#include <span>
#include <string_view>

namespace headrace::view {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

// Those of page/, and three.js with its licence. The build puts them into the program.
std::span<const PageFile> page_files();

}  // namespace headrace::view
