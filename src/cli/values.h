#pragma once

// Values as people type them after a flag. Errors are UsageErrors that name the flag.

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/number_text.h"
#include "engine/format.h"
#include "io/names.h"

namespace headrace::cli {

// All but the last of the names IN... OUT.
inline std::vector<std::string> input_names(const std::vector<std::string>& names) {
  if (names.empty()) throw UsageError("IN and OUT are required");
  if (names.size() == 1) throw UsageError("OUT is required; it is the last name, and may be null");
  return {names.begin(), names.end() - 1};
}

// For messages about the stream that the files make together.
inline std::string name_of_all(const std::vector<std::string>& files) {
  return files.size() == 1 ? shown_name(files.front()) : "the input";
}

inline std::string title_of_all(const std::vector<std::string>& files) {
  return shown_name(files.front()) +
         (files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : "");
}

// As in 30000/1001.
inline std::optional<Rational> parse_fraction(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto above = parse_number<int>(text.substr(0, slash));
  const auto below = parse_number<int>(text.substr(slash + 1));
  if (!above || !below || *below <= 0) return std::nullopt;
  return Rational{*above, *below};
}

inline double parse_real(const std::string& flag, const std::string& text) {
  if (const auto fraction = parse_fraction(text)) return fraction->value();
  const std::optional<double> number = parse_number<double>(text);
  if (!number) throw UsageError("{}: '{}' is not a number such as 3, 0.25 or 1e-6", flag, text);
  return *number;
}

// A parser of the numbers in a range.
inline auto number_from(double least, double most) {
  return [=](const std::string& flag, const std::string& text) {
    const double number = parse_real(flag, text);
    if (!(number >= least && number <= most))
      throw UsageError("{}: '{}' is not from {:g} to {:g}", flag, text, least, most);
    return number;
  };
}

// Finite numbers with commas between. `form` describes them to a user who typed something else.
inline std::vector<double> parse_numbers(std::string_view flag, std::string_view text, size_t least,
                                         size_t most, std::string_view form) {
  std::vector<double> numbers;
  for (const std::string_view part : split(trimmed(text, " ()[]"), ","))
    numbers.push_back(parse_number<double>(part).value_or(std::nan("")));
  if (numbers.size() < least || numbers.size() > most ||
      !std::all_of(numbers.begin(), numbers.end(),
                   [](double number) { return std::isfinite(number); })) {
    throw UsageError("{}: '{}' is not {}", flag, text, form);
  }
  return numbers;
}

inline Rational parse_rate(const std::string& flag, const std::string& text) {
  const std::optional<Rational> fraction = parse_fraction(text);
  const auto rate = fraction ? fraction->value() : parse_number<double>(text);
  if (!(rate >= 0.001 && rate <= 1000))
    throw UsageError("{}: '{}' is not a number from 0.001 to 1000", flag, text);
  return fraction.value_or(Rational{std::llround(*rate * 1000), 1000}) * Rational{1, 1};
}

// The numbers of "500x432" or "(500, 432)", however many. None if it is something else.
inline std::vector<int64_t> parse_sides(std::string text) {
  for (size_t at = text.find("×"); at != std::string::npos; at = text.find("×"))
    text.replace(at, std::string_view("×").size(), "x");
  std::vector<int64_t> sides;
  for (const std::string_view word : split(trimmed(text, " ()[]"), "xX,*")) {
    const std::optional<int64_t> side = parse_number<int64_t>(word);
    if (!side) return {};
    sides.push_back(*side);
  }
  return sides;
}

// The two sides of KEY=VALUE. `form` describes it to a user who typed something else.
inline std::pair<std::string, std::string> split_setting(std::string_view flag,
                                                         std::string_view setting,
                                                         std::string_view form) {
  const size_t equals = setting.find('=');
  if (equals == std::string_view::npos || equals == 0)
    throw UsageError("{}: '{}' is not {}", flag, setting, form);
  return {std::string(trimmed(setting.substr(0, equals))),
          std::string(trimmed(setting.substr(equals + 1)))};
}

}  // namespace headrace::cli
