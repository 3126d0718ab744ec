#pragma once

#include <map>
#include <string>

#include "engine/array.h"

namespace headrace {

// What a program has in memory in place of small files, by the names that options give them.
struct Supplies {
  std::map<std::string, Array> tables;
  std::map<std::string, SparseMatrix> matrices;
  std::map<std::string, std::string> texts;
};

}  // namespace headrace
