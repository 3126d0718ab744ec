#pragma once

#include "filters/options.h"

namespace headrace {

// Takes any NAME= off the value. The name is part of a column's heading, which a spreadsheet must
// not take for anything else.
inline std::string take_column_name(Setting& given, std::string_view example) {
  const std::string text = given.text();
  const size_t mark = text.find('=');
  if (mark == std::string::npos) return "";
  std::string name(trimmed(std::string_view(text).substr(0, mark)));
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain))
    given.refuse(fmt::format("named by letters, digits and _, as in {}=...", example));
  given.value = text.substr(mark + 1);
  return name;
}

}  // namespace headrace
