#include "filters/beam/geometry/geometry_table.h"

#include <algorithm>
#include <array>

#include "base/number_text.h"

namespace headrace::beam {
namespace {

struct UnitNames {
  double metres;
  std::string_view names;
};

constexpr std::array<UnitNames, 11> kLengthUnits{{
    {1e-9, "nm nanometre nanometer"},
    {1e-6, "um µm μm micrometre micrometer micron"},
    {1e-3, "mm millimetre millimeter"},
    {1e-2, "cm centimetre centimeter"},
    {1e-1, "dm decimetre decimeter"},
    {1, "m metre meter"},
    {1e3, "km kilometre kilometer"},
    {25.4e-6, "mil thou"},
    {0.0254, "in inch inches \" ″"},
    {0.3048, "ft foot feet ′"},
    {0.9144, "yd yard"},
}};

bool is_among(std::string_view word, std::string_view names) {
  const std::vector<std::string_view> all = split(names, " ");
  return std::ranges::find(all, word) != all.end();
}

// These have other meanings in a sentence.
bool is_also_a_word(std::string_view word) {
  return is_among(word, "m in mil thou foot yard um \"");
}

bool is_other_unit(std::string_view word) {
  return is_among(word,
                  "px pixel pixels pt points wavelengths lambda λ samples miles furlongs cubits "
                  "deg degrees ° rad radians");
}

bool is_unit_label(std::string_view word) { return is_among(word, "unit units"); }

}  // namespace

std::optional<double> length_unit(std::string_view text) {
  constexpr size_t kLongestName = 16;
  text = trimmed(text, " \t()[]{}<>.");
  if (text.empty() || text.size() > kLongestName) return std::nullopt;
  std::string word = lower_case(std::string(text));
  for (const UnitNames& unit : kLengthUnits) {
    // "ms" is no plural.
    if (is_among(word, unit.names) ||
        (word.size() > 3 && word.ends_with('s') &&
         is_among(std::string_view(word).substr(0, word.size() - 1), unit.names)))
      return unit.metres;
  }
  return std::nullopt;
}

std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words;
  bool is_in_word = false;
  for (const char letter : lower_case(std::string(text))) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_of_word = std::isalnum(code) != 0 || code >= 0x80;
    if (is_of_word && is_in_word) {
      words.back() += letter;
    } else if (is_of_word ||
               std::string_view("()[]{}:=/\"%").find(letter) != std::string_view::npos) {
      words.emplace_back(1, letter);
    }
    is_in_word = is_of_word;
  }
  return words;
}

UnitWords unit_words_in(std::string_view remark) {
  std::vector<std::string> words = words_in(remark);
  std::erase(words, "\"");
  const bool is_all_units = std::ranges::all_of(
      words, [](const std::string& word) { return length_unit(word).has_value(); });
  const auto word_at = [&](size_t index) {
    return index < words.size() ? std::string_view(words[index]) : "";
  };
  UnitWords found;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string_view before = word_at(i - 1);
    const bool is_unit = length_unit(word).has_value();
    const bool is_bracketed = is_among(before, "( [ {") && is_among(word_at(i + 1), ") ] }");
    const bool is_labelled = (is_among(before, ": = are is of") && is_unit_label(word_at(i - 2))) ||
                             (is_unit_label(before) && (is_unit || i + 1 == words.size()));
    // As in "units: in mm", where "in" is no inch.
    if (word == "in" && !is_bracketed && i + 1 < words.size() && words[i + 1] != "in" &&
        (!is_labelled || length_unit(words[i + 1])))
      continue;
    if (is_labelled && parse_number<int>(word)) {
      // "units of 0.1 mm", but not "unit 2" or "unit: 2".
      const auto unit = std::find_if(words.begin() + static_cast<ptrdiff_t>(i), words.end(),
                                     [](const std::string& later) { return length_unit(later); });
      if (unit != words.end()) found.stated.push_back("a multiple of " + *unit);
    } else if ((is_labelled && (is_unit || word.size() > 1)) || is_all_units ||
               ((is_unit || is_other_unit(word)) && (before == "in" || is_bracketed))) {
      found.stated.push_back(word);
    } else if (is_unit && !is_also_a_word(word) && !parse_number<int>(before)) {
      found.mentioned.push_back(word);
    }
  }
  return found;
}

}  // namespace headrace::beam
