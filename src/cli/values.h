#pragma once

// Values as people type them after a flag. Errors are UsageErrors that name the flag.

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/names.h"
#include "base/number_text.h"
#include "engine/format.h"
#include "io/frames/file_names.h"

namespace headrace::cli {

// All but the last of the names IN... OUT.
inline std::vector<std::string> input_names(const std::vector<std::string>& names) {
  if (names.empty()) throw UsageError("IN and OUT are required");
  if (names.size() == 1) throw UsageError("OUT is required; it is the last name, and may be null");
  std::vector<std::string> inputs(names.begin(), names.end() - 1);
  frames::refuse_globbed_output(inputs, names.back());
  return inputs;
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

// The same for whole numbers, which may be written as 0x200 or 1e6. CLI11 would read 010 as 8.
inline auto whole_number_from(int64_t least, int64_t most) {
  return [=](const std::string& flag, const std::string& text) {
    const std::optional<double> number =
        lower_case(text).starts_with("0x")
            ? parse_number<double>(text.substr(2), std::chars_format::hex)
            : parse_number<double>(text);
    if (!(number >= static_cast<double>(least) && number <= static_cast<double>(most)) ||
        *number != std::floor(*number))
      throw UsageError("{}: '{}' is not a whole number from {} to {}", flag, text, least, most);
    return static_cast<int64_t>(*number);
  };
}

// Over three years. At the highest rates, frames are still counted exactly.
constexpr double kLatestSeconds = 1e8;

// As in 90, 90s, 1:30 or 1:02:03.5.
inline std::optional<Time> parse_clock(std::string_view text) {
  text = trimmed(text);
  if (text.ends_with('s')) text.remove_suffix(1);
  const std::vector<std::string_view> parts = split(text, ":");
  double total = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string_view allowed = i + 1 == parts.size() ? "0123456789." : "0123456789";
    const std::optional<double> number = parse_number<double>(parts[i]);
    if (!number || parts[i].find_first_not_of(allowed) != std::string_view::npos ||
        (i > 0 && *number >= 60))
      return std::nullopt;
    total = 60 * total + *number;
  }
  if (parts.size() > 3 || total > kLatestSeconds) return std::nullopt;
  return std::chrono::round<Time>(std::chrono::duration<double>(total));
}

// A parser of the lengths of time in a range, in seconds. They may also be written as 1/60 or 1e-3.
inline auto seconds_from(double least, double most) {
  return [=](const std::string& flag, const std::string& text) {
    std::optional<double> length = parse_number<double>(text);
    if (const auto fraction = parse_fraction(text)) length = fraction->value();
    if (const auto time = parse_clock(text); time && !length) length = seconds(*time);
    if (!(length >= least && length <= most)) {
      throw UsageError("{}: '{}' is not a number of seconds from {:g} to {:g}, such as 1.5", flag,
                       text, least, most);
    }
    return *length;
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
  return fraction.value_or(standard_rate({std::llround(*rate * 1000), 1000})) * Rational{1, 1};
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

// A type as NumPy, C or a recorder names it (int16, double, s16), in the short form: i16, f64.
inline std::string short_type_name(const std::string& text) {
  std::string word = lower_case(text);
  if (word == "double") return "f64";
  for (const auto& [family, letter] :
       {std::pair<std::string_view, char>{"float", 'f'}, {"uint", 'u'}, {"int", 'i'}, {"s", 'i'}}) {
    if (word.starts_with(family)) return letter + word.substr(family.size());
  }
  return word;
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
