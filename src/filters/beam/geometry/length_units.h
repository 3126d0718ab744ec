#pragma once

// Units of length, as files name them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::beam {

// The metres in the unit that the whole text names, as in "mm", "[Inches]" or "centimetres".
std::optional<double> length_unit(std::string_view text);

// In lower case. Brackets, colons, slashes, equals signs and unit marks are words of their own.
std::vector<std::string> words_in(std::string_view text);

// What a title or a comment says of units.
struct UnitWords {
  // As in "positions in cm", "units: furlongs" or "(mm)". They need not be known, nor lengths.
  std::vector<std::string> stated;
  // As in "converted from mm". A size, as in "radius 5 cm", is neither.
  std::vector<std::string> mentioned;
};
UnitWords unit_words_in(std::string_view remark);

}  // namespace headrace::beam
